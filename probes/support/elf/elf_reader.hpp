#pragma once

#include <gelf.h>

#include <cstring>
#include <map>

#include "support/elf/elf_file.hpp"

namespace accelvitals {

/// Bounds-checked access to an ELF file's segments and dynamic entries.
class ElfFile::Reader {
 public:
  Reader(const NodeFiles& files, std::string_view path);

  [[nodiscard]] Elf* elf() const { return elf_.get(); }
  [[nodiscard]] const GElf_Ehdr& identity() const { return identity_; }
  [[nodiscard]] bool is_native_class() const;
  [[nodiscard]] const std::vector<GElf_Phdr>& segments() const { return segments_; }
  [[nodiscard]] const std::vector<Elf64_Dyn>& entries() const { return entries_; }
  [[nodiscard]] std::optional<std::uint64_t> entry(std::int64_t tag) const;

  [[nodiscard]] std::string bytes_at_offset(std::uint64_t offset, std::uint64_t size) const;
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t address) const;
  /// A string of the dynamic string table.
  [[nodiscard]] std::string string_at(std::uint64_t index) const;

  template <class Record>
  [[nodiscard]] std::vector<Record> records_at_offset(std::uint64_t offset, std::uint64_t count) const {
    if (count > size_) malformed("a table is larger than the file");
    const std::string bytes = bytes_at_offset(offset, count * sizeof(Record));
    std::vector<Record> records(count);
    if (count != 0) std::memcpy(records.data(), bytes.data(), bytes.size());
    return records;
  }
  template <class Record>
  [[nodiscard]] Record record_at(std::uint64_t address) const {
    return records_at_offset<Record>(offset_of(address), 1).front();
  }

  [[noreturn]] static void malformed(const std::string& detail);

 private:
  struct EndElf {
    void operator()(Elf* elf) const { elf_end(elf); }
  };

  void check_magic() const;
  void read_segments();
  void require_size(std::uint64_t offset, std::uint64_t size) const;

  Descriptor file_;
  std::uint64_t size_ = 0;
  std::unique_ptr<Elf, EndElf> elf_;
  GElf_Ehdr identity_{};
  std::vector<GElf_Phdr> segments_;
  std::vector<Elf64_Dyn> entries_;
  mutable std::map<std::uint64_t, std::string> string_pages_;
};

}  // namespace accelvitals
