#include "support/elf/elf_file.hpp"

#include "support/elf/elf_reader.hpp"

namespace accelvitals {
namespace {

constexpr std::uint64_t version_limit = 4096;
constexpr std::uint64_t notes_limit = 64 << 10;

}  // namespace

ElfFile::ElfFile(const NodeFiles& files, std::string_view path) : reader_(std::make_unique<Reader>(files, path)) {
  header_.type = reader_->identity().e_type;
  header_.machine = reader_->identity().e_machine;
  header_.native_class = reader_->is_native_class();
  header_.has_dynamic_section = !reader_->entries().empty();
  for (const auto& segment : reader_->segments()) {
    if (segment.p_type != PT_INTERP) continue;
    header_.interpreter = before(reader_->bytes_at_offset(segment.p_offset, segment.p_filesz), {"\0", 1});
  }
  for (const auto& entry : reader_->entries()) {
    const std::uint64_t value = entry.d_un.d_val;
    switch (entry.d_tag) {
      case DT_NEEDED: header_.needed.push_back(reader_->string_at(value)); break;
      case DT_SONAME: header_.soname = reader_->string_at(value); break;
      case DT_RPATH: header_.rpath = reader_->string_at(value); break;
      case DT_RUNPATH: header_.runpath = reader_->string_at(value); break;
      case DT_FLAGS_1: header_.no_default_folders = (value & DF_1_NODEFLIB) != 0; break;
      default: break;
    }
  }
  if (header_.runpath) header_.rpath.reset();  // the loader ignores it then
}

ElfFile::~ElfFile() = default;

Strings ElfFile::defined_versions() const {
  Strings names;
  auto address = reader_->entry(DT_VERDEF);
  while (address && names.size() < version_limit) {
    const auto definition = reader_->record_at<Elf64_Verdef>(*address);
    names.push_back(reader_->string_at(reader_->record_at<Elf64_Verdaux>(*address + definition.vd_aux).vda_name));
    if (definition.vd_next == 0) break;
    *address += definition.vd_next;
  }
  return names;
}

Strings ElfFile::notes(std::string_view owner) const {
  const auto padded = [](std::uint64_t size) { return (size + 3) / 4 * 4; };
  Strings contents;
  for (const auto& segment : reader_->segments()) {
    if (segment.p_type != PT_NOTE || segment.p_filesz > notes_limit) continue;
    for (std::uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= segment.p_filesz;) {
      const auto note = reader_->records_at_offset<Elf64_Nhdr>(segment.p_offset + at, 1).front();
      const std::uint64_t name = segment.p_offset + at + sizeof note;
      at += sizeof note + padded(note.n_namesz) + padded(note.n_descsz);
      if (at > padded(segment.p_filesz) || before(reader_->bytes_at_offset(name, note.n_namesz), {"\0", 1}) != owner)
        continue;
      contents.push_back(reader_->bytes_at_offset(name + padded(note.n_namesz), note.n_descsz));
    }
  }
  return contents;
}

}  // namespace accelvitals
