#include "node/view/elf/symbol_table.hpp"

#include <elf.h>

namespace accelvitals {
namespace {

constexpr std::uint64_t version_bits = 0xffff;
constexpr std::uint16_t version_number_bits = 0x7fff;
constexpr std::uint16_t oldest_version = 2;
constexpr std::size_t imports_limit = 32 << 20;

std::uint64_t hash_of_symbol(std::string_view name) { return std::hash<std::string_view>()(name) & ~version_bits; }

}  // namespace

Import::Import(std::string its_name) : name(std::move(its_name)), hash(hash_of_symbol(name)) {}

SymbolTable::SymbolTable(const ElfFile& file)
    : needs_(file.needed_versions()), version_names_(file.numbered_versions()) {
  for (const auto& [number, name] : version_names_) defined_.push_back(name);
  version_names_.erase(VER_NDX_GLOBAL);  // the file's own name, which is no version
  std::map<std::uint16_t, const VersionNeed*> needed;
  for (const auto& need : needs_) {
    needed[need.number & version_number_bits] = &need;
    version_names_[need.number & version_number_bits] = need.version;
  }
  file.visit_dynamic_symbols([&](const ElfSymbol& symbol) {
    if (symbol.exported && !symbol.imported) exports_.push_back(hash_of_symbol(symbol.name) | symbol.version);
    if (!symbol.imported) return;
    Import& import = imports_.emplace_back(std::string(symbol.name));
    import.lazy = symbol.lazy;
    if (const auto need = needed.find(symbol.version & version_number_bits); need != needed.end()) {
      import.version = need->second->version;
      import.version_file = need->second->file;
    }
    weight_ += sizeof import + import.name.size() + import.version.size() + import.version_file.size();
    if (weight_ > imports_limit) throw ElfError(ElfDefect::malformed, "is damaged (its imports exceed 32 MiB)");
  });
  std::ranges::sort(exports_);
  exports_.shrink_to_fit();
  imports_.shrink_to_fit();
  weight_ += sizeof *this + exports_.size() * sizeof(std::uint64_t) + version_names_.size() * 200;
}

bool SymbolTable::provides(const Import& import) const {
  for (auto entry = std::ranges::lower_bound(exports_, import.hash);
       entry != exports_.end() && (*entry & ~version_bits) == import.hash; ++entry) {
    const auto number = static_cast<std::uint16_t>(*entry & version_number_bits);
    const bool is_default = number == (*entry & version_bits);
    const auto name = version_names_.find(number);
    if (import.version.empty() ? is_default || number <= oldest_version
                               : (name == version_names_.end() ? is_default : name->second == import.version)) {
      return true;
    }
  }
  return false;
}

bool SymbolTable::accepts(const std::string& version) const { return defined_.empty() || is_among(version, defined_); }

bool SymbolTable::has_names_of(const SymbolTable& other) const {
  return std::ranges::all_of(other.exports_, [&](std::uint64_t theirs) {
    const auto entry = std::ranges::lower_bound(exports_, theirs & ~version_bits);
    return entry != exports_.end() && (*entry & ~version_bits) == (theirs & ~version_bits);
  });
}

bool SymbolTable::exports_less_than(const SymbolTable& other) const {
  return other.has_names_of(*this) && !has_names_of(other);
}

}  // namespace accelvitals
