// The members of ElfFile that read symbols and their versions.
#include "node/view/elf/elf_reader.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t version_limit = 4096;
constexpr std::uint64_t symbol_limit = 2'000'000;
constexpr std::uint64_t all_names_limit = 512 << 20;
constexpr std::uint64_t relocations_at_once = 32768;

/// How relocations refer to a symbol.
enum SymbolUse : std::uint8_t { called_lazily = 1, bound_at_once = 2, copied = 4 };

/// One past the last symbol that the loader can find by name.
std::uint64_t end_of_hashed_symbols(const ElfReader& reader) {
  const auto table = reader.entry(DT_GNU_HASH);
  if (!table) {
    const auto older = reader.entry(DT_HASH);
    return older ? reader.record_at<std::uint32_t>(*older + 4) : 0;
  }
  struct Head {
    std::uint32_t buckets, first_symbol, filter_words, shift;
  };
  const auto head = reader.record_at<Head>(*table);
  const std::uint64_t buckets = reader.offset_of(*table) + sizeof head + std::uint64_t{head.filter_words} * 8;
  std::uint64_t last = 0;
  for (const auto start : reader.records_at_offset<std::uint32_t>(buckets, head.buckets))
    last = std::max<std::uint64_t>(last, start);
  if (last == 0 || last < head.first_symbol) return 0;
  // The lowest bit of a chain's word marks its end.
  const std::uint64_t chains = buckets + std::uint64_t{head.buckets} * 4;
  while (last < symbol_limit &&
         reader.records_at_offset<std::uint32_t>(chains + (last - head.first_symbol) * 4, 1).front() % 2 == 0) {
    ++last;
  }
  return last + 1;
}

void note_uses(const ElfReader& reader, std::int64_t table_tag, std::int64_t size_tag, SymbolUse use,
               std::vector<std::uint8_t>& uses) {
  const auto table = reader.entry(table_tag);
  const std::uint64_t count = reader.entry(size_tag).value_or(0) / sizeof(Elf64_Rela);
  if (!table || count == 0) return;
  const std::uint64_t copy = reader.identity().e_machine == EM_AARCH64 ? R_AARCH64_COPY : R_X86_64_COPY;
  const std::uint64_t offset = reader.offset_of(*table);
  // The relative relocations come first. They are most of a large library's, and name no symbol.
  for (std::uint64_t at = table_tag == DT_RELA ? reader.entry(DT_RELACOUNT).value_or(0) : 0; at < count;
       at += relocations_at_once) {
    for (const auto& relocation : reader.records_at_offset<Elf64_Rela>(offset + at * sizeof(Elf64_Rela),
                                                                       std::min(relocations_at_once, count - at))) {
      const std::uint64_t index = ELF64_R_SYM(relocation.r_info);
      if (index == STN_UNDEF) continue;
      if (index >= symbol_limit) ElfReader::malformed("a relocation names no symbol");
      if (index >= uses.size()) uses.resize(index + 1);
      uses[index] |= ELF64_R_TYPE(relocation.r_info) == copy ? copied : use;
    }
  }
}

ElfSymbol classified(const Elf64_Sym& raw, std::uint8_t use) {
  const unsigned binding = ELF64_ST_BIND(raw.st_info);
  const bool defined = raw.st_shndx != SHN_UNDEF;
  ElfSymbol symbol;
  symbol.exported = defined && binding != STB_LOCAL;
  symbol.imported = binding == STB_GLOBAL && (defined ? (use & copied) != 0 : use != 0);
  symbol.lazy = use == called_lazily;
  return symbol;
}

}  // namespace

std::map<std::uint16_t, std::string> ElfFile::numbered_versions() const {
  std::map<std::uint16_t, std::string> names;
  auto address = reader_->entry(DT_VERDEF);
  for (std::size_t count = 0; address && count < version_limit; ++count) {
    const auto definition = reader_->record_at<Elf64_Verdef>(*address);
    names[definition.vd_ndx] =
        reader_->name_at(reader_->record_at<Elf64_Verdaux>(*address + definition.vd_aux).vda_name);
    if (definition.vd_next == 0) break;
    *address += definition.vd_next;
  }
  return names;
}

Strings ElfFile::defined_versions() const {
  Strings names;
  for (auto& [number, name] : numbered_versions()) names.push_back(std::move(name));
  return names;
}

std::vector<VersionNeed> ElfFile::needed_versions() const {
  std::vector<VersionNeed> needs;
  auto address = reader_->entry(DT_VERNEED);
  while (address && needs.size() < version_limit) {
    const auto group = reader_->record_at<Elf64_Verneed>(*address);
    const std::string file = reader_->name_at(group.vn_file);
    for (std::uint64_t at = *address + group.vn_aux; needs.size() < version_limit;) {
      const auto need = reader_->record_at<Elf64_Vernaux>(at);
      needs.push_back({file, reader_->name_at(need.vna_name), need.vna_other, (need.vna_flags & VER_FLG_WEAK) != 0});
      if (need.vna_next == 0) break;
      at += need.vna_next;
    }
    if (group.vn_next == 0) break;
    *address += group.vn_next;
  }
  return needs;
}

void ElfFile::visit_dynamic_symbols(const SymbolVisitor& visit) const {
  const auto table = reader_->entry(DT_SYMTAB);
  if (!table) return;
  const std::uint64_t hashed = end_of_hashed_symbols(*reader_);
  if (hashed > symbol_limit) ElfReader::malformed("it has over two million symbols");
  std::vector<std::uint8_t> uses(hashed);
  note_uses(*reader_, DT_RELA, DT_RELASZ, bound_at_once, uses);
  note_uses(*reader_, DT_JMPREL, DT_PLTRELSZ, header_.binds_at_once ? bound_at_once : called_lazily, uses);

  const auto symbols = reader_->records_at_offset<Elf64_Sym>(reader_->offset_of(*table), uses.size());
  std::vector<std::uint16_t> versions(uses.size(), VER_NDX_GLOBAL);
  if (const auto numbers = reader_->entry(DT_VERSYM))
    versions = reader_->records_at_offset<std::uint16_t>(reader_->offset_of(*numbers), uses.size());

  // In the order of their names, so that a string table of any size is read once and never held whole.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> order;
  for (std::uint32_t index = 1; index < symbols.size(); ++index) order.emplace_back(symbols[index].st_name, index);
  std::ranges::sort(order);
  std::uint64_t bytes = 0;
  for (const auto& [name, index] : order) {
    ElfSymbol symbol = classified(symbols[index], uses[index]);
    if (!symbol.exported && !symbol.imported) continue;
    symbol.name = reader_->string_at(name);
    symbol.version = versions[index];
    bytes += symbol.name.size();
    if (bytes > all_names_limit) ElfReader::malformed("its symbols' names exceed 512 MiB");
    visit(symbol);
  }
}

void ElfFile::visit_object_symbols(const SymbolVisitor& visit) const {
  const auto sections = reader_->sections();
  const auto table = std::ranges::find(sections, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
  if (table == sections.end()) return;
  if (table->sh_link >= sections.size()) ElfReader::malformed("it has no string table");
  const std::string names =
      reader_->bytes_at_offset(sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
  std::uint64_t bytes = 0;
  for (const auto& raw : reader_->records_at_offset<Elf64_Sym>(table->sh_offset, table->sh_size / sizeof(Elf64_Sym))) {
    ElfSymbol symbol = classified(raw, bound_at_once);
    if (!symbol.exported && !symbol.imported) continue;
    if (raw.st_name >= names.size()) ElfReader::malformed("a name lies outside its table");
    symbol.name = names.c_str() + raw.st_name;
    bytes += symbol.name.size();
    if (bytes > 2 * names.size() + (1 << 20)) ElfReader::malformed("its symbols' names overlap");
    visit(symbol);
  }
}

}  // namespace accelvitals
