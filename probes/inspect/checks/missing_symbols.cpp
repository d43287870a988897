#include "base/format.hpp"
#include "inspect/checks/checks.hpp"
#include "inspect/files/conda.hpp"
#include "inspect/files/python.hpp"
#include "inspect/reasons.hpp"
#include "inspect/symbols/symbol_names.hpp"

namespace accelvitals::inspect {
namespace {

using Object = Load::Object;

/// The highest of the versions that start like `like`: GLIBCXX_3.4.30 for GLIBCXX_3.4.32.
std::string highest_version(const Strings& versions, std::string_view like) {
  const std::string series = text("{}_", like.substr(0, like.rfind('_')));
  std::string highest;
  for (const auto& version : versions) {
    if (Version::parse(after(version, series)) > Version::parse(after(highest, series))) highest = version;
  }
  return highest;
}

/// The version to name: where a library has two series, the one that people know.
std::string needed_version(const Strings& versions) {
  if (versions.empty()) return "";
  for (const std::string& like : {std::string("GLIBCXX_"), std::string("IBVERBS_PRIVATE_"), versions.front()}) {
    if (std::string highest = highest_version(versions, like); !highest.empty()) return highest;
  }
  return versions.front();
}

/// One object's shortfall in one library, and what else is known of that library.
struct Case {
  const Load& load;
  const Object& asker;
  const Object& picked;
  const Shortfall& shortfall;
  std::optional<Library> better;

  [[nodiscard]] std::string path() const { return tidy_path(load.inspection.files, picked.library); }

  /// "X needs V, which PATH lacks (it goes up to W)"
  [[nodiscard]] std::string statement() const {
    const auto table = load.inspection.binder.table(picked.library.real_path);
    const std::string highest =
        table ? highest_version(table->defined_versions(), needed_version(shortfall.versions)) : "";
    return text("{} needs {}, which {} lacks{}", name_of(asker), shortfall.in_prose(), path(),
                highest.empty() || shortfall.versions.empty() ? "" : text(" (it goes up to {})", highest));
  }
};

Finding old_cxx_runtime(const Case& fault) {
  const Inspection& inspection = fault.load.inspection;
  const std::string conda = conda_prefix_of(inspection.files, fault.path());
  Strings fixes;
  if (!conda.empty()) {
    fixes.push_back(
        text("Update the environment's C++ runtime with `conda install -p {} -c conda-forge libstdcxx-ng "
             "libgcc-ng`; do not copy the system's into it.",
             shell_word(conda)));
  }
  if (fault.better) fixes.push_back(fault.load.fix_by_preferring(fault.picked, *fault.better));
  if (fixes.empty()) {
    fixes.emplace_back(
        "No copy on the loader's path is new enough. Use the libstdc++ of the compiler that built the file, "
        "or conda-forge's libstdcxx-ng, or rebuild the file on this node.");
  }
  return found(reasons::cxx_abi_mismatch, {},
               text("{}. The loader picks that copy since {}.", fault.statement(), fault.load.why(fault.picked)),
               join(fixes, " Otherwise: "));
}

Finding old_libc(const Case& fault) {
  return found(reasons::libc_too_old, {}, fault.statement() + ". It was built on a newer system.",
               "Use a build for this distribution, rebuild it on this node, or run it in a container. Never replace "
               "the system's glibc.");
}

Finding unfitting_library(const Case& fault) {
  std::string fix = text("Install the release of {} that {} was built with, or rebuild that against this one.",
                         name_of(fault.picked), name_of(fault.asker));
  if (const CondaPackage* owner = fault.load.inspection.conda.owner_of(fault.picked.library.real_path)) {
    fix = text("It is from conda's {} {}. Update that with {}, or install the release that {} was built with.",
               owner->name, owner->version, owner->update(), name_of(fault.asker));
  }
  // nvJitLink's entry points end in the release that brought them: __nvJitLinkComplete_12_4.
  for (const auto& symbol : fault.shortfall.symbols) {
    if (!symbol.name.starts_with("__nvJitLink")) continue;
    const auto release = Version::parse(replace_all(std::string(after(symbol.name.substr(2), "_")), "_", "."));
    if (!release) continue;
    fix = text(
        "Install nvJitLink {0} or newer: `pip install 'nvidia-nvjitlink{1}>={0},<{2}'`, or `conda install "
        "'libnvjitlink>={0},<{2}'`.",
        release->str(), release->part(0) == 12 ? "-cu12" : "", release->part(0) + 1);
  }
  return found(reasons::symbol_missing, {}, fault.statement() + ". No other copy that was found has it.", fix);
}

Finding describe(const Case& fault) {
  const std::string name = link_name(fault.picked.library.path);
  const std::string version = needed_version(fault.shortfall.versions);
  const bool is_provider =
      is_made_by(Family::Maker::rdma_core, fault.asker.library.path) || contains(name_of(fault.asker), "-rdmav");
  if (version.starts_with("IBVERBS_PRIVATE") ||
      (name == "ibverbs" && is_provider && link_name(fault.asker.library.path) != "rdmacm"))
    return mismatched_provider(fault.load, fault.picked, fault.asker.library.real_path, fault.shortfall.in_prose(),
                               fault.better);
  Finding finding;
  if (name == "stdc++" || name == "gcc_s") {
    finding = old_cxx_runtime(fault);
  } else if (fault.better) {
    return fault.load.shadowed(fault.asker, fault.picked, *fault.better, "lacks " + fault.shortfall.in_prose());
  } else {
    finding = version.starts_with("GLIBC_") ? old_libc(fault) : unfitting_library(fault);
  }
  const Strings symbols = fault.shortfall.symbol_names();
  return std::move(finding)
      .with("symbol", symbols.empty() ? "" : printable(symbols.front(), 512))
      .with("picked", fault.path())
      .with("picked_because", fault.load.why(fault.picked))
      .with("fitting_copy", fault.better ? tidy_path(fault.load.inspection.files, *fault.better) : "")
      .with("needed_by", tidy_path(fault.load.inspection.files, fault.asker.library));
}

void judge(const Load& load, const Object& asker, const Object& picked, const Shortfall& shortfall) {
  if (is_made_by(Family::Maker::nvidia_driver, picked.library.path))
    return blame_driver(load, asker, picked, shortfall);
  if (poses_as_another(picked.library)) return;  // check_libraries names that
  const std::string& path = picked.library.real_path;
  if (const auto conflict = conflict_over(load.inspection.files, load.inspection.wheels_in(site_folder_of(path)), path))
    return load.blame({conflict->key, Severity::certain, {}, shortfall.error(load, asker, picked)},
                      [&] { return Finding(*conflict).as(Status::fail).with("lacks", shortfall.in_prose()); });
  const Case fault{load, asker, picked, shortfall, fitting_copy(load, asker, picked, shortfall)};
  const std::string version = needed_version(shortfall.versions);
  const bool is_certain =
      fault.better || family_of_library(picked.library.path) != nullptr || version.starts_with("GLIBC_");
  load.blame({{"symbols", "", picked.library.real_path},
              is_certain ? Severity::certain : Severity::doubtful,
              Version::parse(version.substr(version.rfind('_') + 1)),
              shortfall.error(load, asker, picked)},
             [&] { return describe(fault).with("shows", shortfall.when_it_shows(load)); });
}

/// The loaded library that is meant to have a symbol which names no version; null if nothing points to one.
const Object* meant_to_provide(const Load& load, const Object& asker, const Import& symbol,
                               std::map<const Object*, std::vector<Library>>& copies) {
  const Family* family = family_of_symbol(symbol.name);
  if (family != nullptr) {
    if (const Object* object = load.loaded(family->name)) return object;
  }
  for (const auto& name : asker.library.header.needed) {
    const Object* object = load.map().named(name);
    if (object == nullptr) continue;
    if (!copies.contains(object)) copies[object] = load.other_copies(asker, *object);
    for (const auto& copy : copies[object]) {
      const auto table = load.inspection.binder.table(copy.real_path);
      if (table && table->provides(symbol)) return object;
    }
  }
  return nullptr;
}

void check_object(const Load& load, const Unbound& unbound, bool has_all_libraries) {
  const Object& asker = *unbound.object;
  std::map<const Object*, Shortfall> shortfalls;
  for (const auto& need : unbound.versions) shortfalls[load.map().named(need.file)].versions.push_back(need.version);

  std::map<const Object*, std::vector<Library>> copies;
  std::vector<Import> strays;
  for (const auto& symbol : unbound.symbols) {
    if (!symbol.version_file.empty()) {
      shortfalls[load.map().named(symbol.version_file)].symbols.push_back(symbol);
    } else if (is_program(asker.library) || host_supplying(symbol.name).empty()) {
      // While a library is missing, any symbol but the driver's own may be that library's.
      const Family* family = family_of_symbol(symbol.name);
      if (!has_all_libraries && (family == nullptr || family->maker != Family::Maker::nvidia_driver)) continue;
      const Object* provider = meant_to_provide(load, asker, symbol, copies);
      (provider != nullptr ? shortfalls[provider].symbols : strays).push_back(symbol);
    }
  }
  for (const auto& object : load.map().objects()) {
    if (shortfalls.contains(&object) && object.library.is_sound()) judge(load, asker, object, shortfalls[&object]);
  }
  if (strays.empty() || !has_all_libraries || load.is_running()) return;
  StraySymbols& noted = load.inspection.strays[tidy_path(load.inspection.files, asker.library)];
  if (strays.size() > noted.symbols.size()) noted.symbols = std::move(strays);
  noted.sibling_folder = load.sibling_folder();
  // Only a plain library can have a host that is unknown.
  const Library& file = load.file().library;
  noted.is_in_python |= is_extension(file.path) || !site_folder_of(file.path).empty();
  noted.files[load.id()] = {{},
                            is_program(file) || is_extension(file.path) ? Severity::doubtful : Severity::usual,
                            {},
                            load.error_at(asker, LoaderError::Step::binding_symbols, asker.library.path)};
}

}  // namespace

bool Shortfall::is_met_by(const SymbolTable& table) const {
  return std::ranges::all_of(versions, [&](const auto& each) { return is_among(each, table.defined_versions()); }) &&
         std::ranges::all_of(symbols, [&](const auto& each) { return table.provides(each); });
}

std::string Shortfall::when_it_shows(const Load& load) const {
  const bool is_put_off =
      is_program(load.file().library) && versions.empty() && std::ranges::all_of(symbols, &Import::lazy);
  return is_put_off ? "at the first such call; the program starts" : "";
}

std::optional<LoaderError> Shortfall::error(const Load& load, const Object& asker, const Object& picked) const {
  if (versions.empty()) {
    auto unbound = load.error_at(asker, LoaderError::Step::binding_symbols, asker.library.path);
    if (unbound) unbound->undefined = symbols;
    return unbound;
  }
  return load.error_at(
      asker, LoaderError::Step::checking_versions,
      text("{}: version `{}' not found (required by {})", picked.library.path, versions.front(), asker.library.path));
}

Strings Shortfall::symbol_names() const {
  Strings names;
  for (const auto& symbol : symbols) names.push_back(symbol.name);
  return names;
}

std::string Shortfall::in_prose() const {
  const std::string version = needed_version(versions);
  if (version.empty()) return symbols_in_prose(symbol_names(), symbols.front().name.starts_with("_Z") ? 1 : 2);
  const auto example = std::ranges::find(symbols, version, &Import::version);
  return example == symbols.end() ? version : text("{} for {}", version, demangled(example->name));
}

std::optional<Library> fitting_copy(const Load& load, const Object& asker, const Object& picked,
                                    const Shortfall& shortfall) {
  for (auto& copy : load.other_copies(asker, picked)) {
    const auto table = load.inspection.binder.table(copy.real_path);
    if (table && shortfall.is_met_by(*table)) return std::move(copy);
  }
  return std::nullopt;
}

void check_symbols(const Load& load) {
  const bool has_all_libraries = std::ranges::all_of(load.map().edges(), [](const LinkMap::Edge& edge) {
    return edge.to != nullptr ? edge.to->library.is_sound() : edge.is_preload;
  });
  for (const auto& unbound : load.inspection.binder.bind(load.map())) {
    const std::string& path = unbound.object->library.real_path;
    if (unbound.defect.empty()) {
      check_object(load, unbound, has_all_libraries);
      continue;
    }
    load.blame({{"libraries", "", path}}, [&] {
      return found(reasons::library_corrupt, {}, text("{} {}.", path, unbound.defect),
                   load.inspection.fix_by_reinstalling(path, "Install or build it again."));
    });
  }
}

}  // namespace accelvitals::inspect
