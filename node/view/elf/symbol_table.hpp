#pragma once

#include "node/view/elf/elf_file.hpp"

namespace accelvitals {

/// A symbol that another object has to define.
struct Import {
  explicit Import(std::string its_name);

  std::string name;
  std::string version;       ///< Empty if it asks for none.
  std::string version_file;  ///< The library that defined the version when this was linked.
  std::uint64_t hash;
  bool lazy = false;  ///< Its absence shows only when it is first called.
};

/// What an object gives to a process and asks of it. Exports are kept as hashes, eight bytes each.
class SymbolTable {
 public:
  /// Throws ElfError.
  explicit SymbolTable(const ElfFile& file);

  /// Whether the loader would bind the import to this object.
  [[nodiscard]] bool provides(const Import& import) const;
  [[nodiscard]] bool exports(const std::string& name) const { return provides(Import(name)); }
  /// Whether the loader accepts this object for a needed version. It accepts one with no versions at all.
  [[nodiscard]] bool accepts(const std::string& version) const;
  /// Whether `other` exports every name that this does, and more.
  [[nodiscard]] bool exports_less_than(const SymbolTable& other) const;

  [[nodiscard]] const std::vector<Import>& imports() const { return imports_; }
  [[nodiscard]] const std::vector<VersionNeed>& needed_versions() const { return needs_; }
  [[nodiscard]] const Strings& defined_versions() const { return defined_; }
  /// About how much memory it holds.
  [[nodiscard]] std::size_t weight() const { return weight_; }

 private:
  [[nodiscard]] bool has_names_of(const SymbolTable& other) const;

  std::vector<std::uint64_t> exports_;  ///< Sorted. A name's hash, with its version's number in the low 16 bits.
  std::vector<Import> imports_;
  std::vector<VersionNeed> needs_;
  Strings defined_;
  std::map<std::uint16_t, std::string> version_names_;
  std::size_t weight_ = 0;
};

}  // namespace accelvitals
