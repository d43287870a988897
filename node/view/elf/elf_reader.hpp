#pragma once

#include <elf.h>

#include "node/view/elf/elf_file.hpp"

namespace accelvitals {

/// Bounds-checked access to an ELF file's segments and dynamic entries. The file is read and not mapped, since a
/// package manager may cut it short meanwhile.
class ElfReader {
 public:
  ElfReader(const NodeFiles& files, std::string_view path);

  /// Outside the native class, only e_ident, e_type and e_machine hold.
  [[nodiscard]] const Elf64_Ehdr& identity() const { return identity_; }
  [[nodiscard]] bool is_native_class() const;
  [[nodiscard]] const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  [[nodiscard]] const std::vector<Elf64_Dyn>& entries() const { return entries_; }
  [[nodiscard]] std::optional<std::uint64_t> entry(std::int64_t tag) const;

  [[nodiscard]] std::string bytes_at_offset(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t address) const;
  /// A string of the dynamic string table, valid until the next call.
  [[nodiscard]] std::string_view string_at(std::uint64_t index) const;
  /// The same, for the name of a file or a version, which is never long.
  [[nodiscard]] std::string name_at(std::uint64_t index) const;
  /// The section headers. The loader never reads them, so a library may lack them.
  [[nodiscard]] std::vector<Elf64_Shdr> sections() const;

  template <class Record>
  [[nodiscard]] std::vector<Record> records_at_offset(std::uint64_t offset, std::uint64_t count) const {
    if (count > size_) malformed("a table is larger than the file");
    require_table(offset, count * sizeof(Record));
    std::vector<Record> records(count);
    read_into(records.data(), offset, count * sizeof(Record));
    return records;
  }
  template <class Record>
  [[nodiscard]] Record record_at(std::uint64_t address) const {
    return records_at_offset<Record>(offset_of(address), 1).front();
  }

  [[noreturn]] static void malformed(const std::string& detail);

 private:
  void check_magic() const;
  void read_header();
  void read_segments();
  void require_size(std::uint64_t offset, std::uint64_t size) const;
  void require_table(std::uint64_t offset, std::uint64_t size) const;
  void read_into(void* destination, std::uint64_t offset, std::uint64_t size) const;
  void read_unbuffered(void* destination, std::uint64_t offset, std::uint64_t size) const;

  Descriptor file_;
  std::uint64_t size_ = 0;
  Elf64_Ehdr identity_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Dyn> entries_;
  mutable std::uint64_t block_offset_ = 0;
  mutable std::string block_;  ///< Version tables are chains of small records, which are read from here.
  mutable std::uint64_t window_offset_ = 0;
  mutable std::string window_;  ///< The part of the string table that was read last.
};

}  // namespace accelvitals
