#include "node/view/elf/elf_reader.hpp"

#include <endian.h>
#include <unistd.h>

#include <cerrno>

#include "base/format.hpp"

namespace accelvitals {
namespace {

constexpr std::uint64_t table_limit = 64 << 20;
constexpr std::uint64_t string_limit = 1 << 20;
constexpr std::uint64_t name_limit = 4096;
constexpr std::uint64_t window_size = 16384;
constexpr std::uint64_t block_size = 2048;
constexpr std::uint64_t entry_limit = 4096;

}  // namespace

ElfReader::ElfReader(const NodeFiles& files, std::string_view path) : file_(files.open(path)) {
  FileStatus status{};
  if (!file_ && (errno == EISDIR || errno == EINVAL)) throw ElfError(ElfDefect::not_elf, "a regular file");
  if (!file_ || ::fstat(file_.get(), &status) != 0) {
    throw ElfError(ElfDefect::unreadable, error_text(errno));
  }
  size_ = static_cast<std::uint64_t>(status.st_size);
  check_magic();
  read_header();
  if (is_native_class()) read_segments();
}

void ElfReader::check_magic() const {
  if (size_ == 0) throw ElfError(ElfDefect::empty);
  const std::string magic = bytes_at_offset(0, std::min<std::uint64_t>(size_, SELFMAG));
  if (!std::string_view(ELFMAG).starts_with(magic)) throw ElfError(ElfDefect::not_elf, "an ELF file");
  require_size(0, sizeof(Elf64_Ehdr));
}

void ElfReader::read_header() {
  read_into(&identity_, 0, sizeof identity_);
  const auto& ident = identity_.e_ident;
  if ((ident[EI_CLASS] != ELFCLASS32 && ident[EI_CLASS] != ELFCLASS64) ||
      (ident[EI_DATA] != ELFDATA2LSB && ident[EI_DATA] != ELFDATA2MSB) || ident[EI_VERSION] != EV_CURRENT)
    malformed("its header is invalid");
  if (ident[EI_DATA] == ELFDATA2MSB) {
    identity_.e_type = be16toh(identity_.e_type);
    identity_.e_machine = be16toh(identity_.e_machine);
  }
}

void ElfReader::read_segments() {
  if (identity_.e_type == ET_REL)
    require_size(identity_.e_shoff, std::uint64_t{identity_.e_shnum} * sizeof(Elf64_Shdr));
  segments_ = records_at_offset<Elf64_Phdr>(identity_.e_phoff, identity_.e_phnum);
  std::uint64_t end = 0;
  for (const auto& segment : segments_) {
    if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_offset + segment.p_filesz);
  }
  require_size(0, end);
  for (const auto& segment : segments_) {
    if (segment.p_type != PT_DYNAMIC || segment.p_filesz == 0) continue;
    entries_ =
        records_at_offset<Elf64_Dyn>(segment.p_offset, std::min(entry_limit, segment.p_filesz / sizeof(Elf64_Dyn)));
    entries_.erase(std::ranges::find(entries_, DT_NULL, &Elf64_Dyn::d_tag), entries_.end());
  }
}

bool ElfReader::is_native_class() const {
  return identity_.e_ident[EI_CLASS] == ELFCLASS64 && identity_.e_ident[EI_DATA] == ELFDATA2LSB;
}

std::optional<std::uint64_t> ElfReader::entry(std::int64_t tag) const {
  const auto found = std::ranges::find(entries_, tag, &Elf64_Dyn::d_tag);
  if (found == entries_.end()) return std::nullopt;
  return found->d_un.d_val;
}

void ElfReader::require_size(std::uint64_t offset, std::uint64_t size) const {
  if (offset > size_ || size > size_ - offset) {
    throw ElfError(ElfDefect::truncated, text("{} bytes of at least {}", size_, offset + size));
  }
}

void ElfReader::require_table(std::uint64_t offset, std::uint64_t size) const {
  require_size(offset, size);
  if (size > table_limit) malformed("a table is larger than 64 MiB");
}

void ElfReader::read_into(void* destination, std::uint64_t offset, std::uint64_t size) const {
  if (size == 0) return;
  if (size > block_size) return read_unbuffered(destination, offset, size);
  if (offset < block_offset_ || offset + size > block_offset_ + block_.size()) {
    std::string block(std::min(block_size, size_ - offset), '\0');
    read_unbuffered(block.data(), offset, block.size());
    block_ = std::move(block);
    block_offset_ = offset;
  }
  block_.copy(static_cast<char*>(destination), size, offset - block_offset_);
}

void ElfReader::read_unbuffered(void* destination, std::uint64_t offset, std::uint64_t size) const {
  const ssize_t count = ::pread(file_.get(), destination, size, static_cast<off_t>(offset));
  if (count < 0) throw ElfError(ElfDefect::unreadable, error_text(errno));
  if (static_cast<std::uint64_t>(count) != size) throw ElfError(ElfDefect::truncated);
}

std::string ElfReader::bytes_at_offset(std::uint64_t offset, std::uint64_t size) const {
  require_table(offset, size);
  std::string bytes(size, '\0');
  read_into(bytes.data(), offset, size);
  return bytes;
}

std::uint64_t ElfReader::offset_of(std::uint64_t address) const {
  for (const auto& segment : segments_) {
    if (segment.p_type == PT_LOAD && address >= segment.p_vaddr && address - segment.p_vaddr < segment.p_filesz) {
      return segment.p_offset + (address - segment.p_vaddr);
    }
  }
  malformed("an address lies outside its segments");
}

std::string_view ElfReader::string_at(std::uint64_t index) const {
  const auto table = entry(DT_STRTAB);
  if (!table) malformed("it has no string table");
  const std::uint64_t at = offset_of(*table + index);
  require_size(at, 1);
  for (std::uint64_t size = window_size;; size *= 4) {
    const auto end = at < window_offset_ ? std::string::npos : window_.find('\0', at - window_offset_);
    if (end != std::string::npos) return std::string_view(window_).substr(0, end).substr(at - window_offset_);
    if (size > string_limit) malformed("a name has no end");
    // A header's names lie close together, but in no order.
    const std::uint64_t start = at - at % name_limit;
    window_ = bytes_at_offset(start, std::min(size, size_ - start));
    window_offset_ = start;
  }
}

std::string ElfReader::name_at(std::uint64_t index) const {
  const std::string_view name = string_at(index);
  if (name.size() > name_limit) malformed("a name is longer than 4096 bytes");
  return std::string(name);
}

std::vector<Elf64_Shdr> ElfReader::sections() const {
  if (!is_native_class()) malformed("its sections cannot be counted");
  // They come last in a file, which still loads if they are cut off.
  const std::uint64_t start = identity_.e_shoff;
  const std::uint64_t room = start != 0 && start < size_ ? (size_ - start) / sizeof(Elf64_Shdr) : 0;
  std::uint64_t count = identity_.e_shnum;
  // A number that is too large for the file's header is in the first section's.
  if (count == 0 && room > 0) count = records_at_offset<Elf64_Shdr>(start, 1).front().sh_size;
  if (count == 0 || count > room) return {};
  return records_at_offset<Elf64_Shdr>(start, count);
}

void ElfReader::malformed(const std::string& detail) { throw ElfError(ElfDefect::malformed, detail); }

}  // namespace accelvitals
