// The checks of one loaded file. Each tells its faults to the run's causes.
#pragma once

#include "inspect/load.hpp"

namespace accelvitals::inspect {

/// Libraries that the loader does not find, or cannot load, with the parts that a library opens by name.
void check_libraries(const Load& load);
/// Symbols and versions that the libraries lack. Those that no library is meant to have are left in
/// `Inspection::strays`.
void check_symbols(const Load& load);
/// Once every file is loaded: the stray symbols that no sibling supplies either.
void check_stray_symbols(Inspection& inspection);
/// A package's CUDA library that loses to an older copy, though every symbol binds.
void check_older_copies(const Load& load);
/// Whether the libcuda that it gets is a real one that fits the kernel module and the CUDA runtime.
void check_driver(const Load& load);
/// Whether the libibverbs that it gets has providers of its own build.
void check_verbs_providers(const Load& load);

/// Whether a CUDA library was reached by another release's name, through a link or a copy that someone made.
bool poses_as_another(const Library& library);

/// What an object needs of one library, and does not get.
struct Shortfall {
  Strings versions;
  std::vector<Import> symbols;

  [[nodiscard]] bool is_met_by(const SymbolTable& table) const;
  /// Empty where it stops the file from loading, as it mostly does.
  [[nodiscard]] std::string when_it_shows(const Load& load) const;
  [[nodiscard]] std::optional<LoaderError> error(const Load& load, const Load::Object& asker,
                                                 const Load::Object& picked) const;
  [[nodiscard]] Strings symbol_names() const;
  /// The highest version, or else the first symbols, for a message.
  [[nodiscard]] std::string in_prose() const;
};

/// Another copy of the picked library that has it all.
std::optional<Library> fitting_copy(const Load& load, const Load::Object& asker, const Load::Object& picked,
                                    const Shortfall& shortfall);
/// `driver_too_old`, for calls that libcuda or NVML lacks.
void blame_driver(const Load& load, const Load::Object& asker, const Load::Object& driver, const Shortfall& shortfall);
/// `provider_mismatch`, for a provider that needs another libibverbs than `verbs`.
Finding mismatched_provider(const Load& load, const Load::Object& verbs, const std::string& provider,
                            const std::string& need, const std::optional<Library>& better);

}  // namespace accelvitals::inspect
