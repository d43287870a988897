#include "node/view/elf/loader_cache.hpp"

#include <cstring>

namespace accelvitals {
namespace {

// Before glibc 2.32, ldconfig wrote a table in an older format in front of the current one.
constexpr std::string_view old_magic = "ld.so-1.7.0";
constexpr std::size_t old_header_size = 16;
constexpr std::size_t old_record_size = 12;
constexpr std::string_view magic = "glibc-ld.so.cache1.1";
constexpr std::size_t header_size = 48;

struct Record {
  std::uint32_t flags, name, path, kernel_version;
  std::uint64_t cpu_features;
};

template <class Value>
Value value_at(std::string_view bytes, std::size_t offset) {
  Value value{};
  if (offset + sizeof value <= bytes.size()) std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace

LoaderCache::LoaderCache(std::string bytes) : bytes_(std::move(bytes)) {
  if (bytes_.starts_with(old_magic)) {
    const std::size_t end = old_header_size + value_at<std::uint32_t>(bytes_, 12) * old_record_size;
    bytes_.erase(0, (end + 7) / 8 * 8);
  }
  const std::size_t count = value_at<std::uint32_t>(bytes_, magic.size());
  if (bytes_.starts_with(magic) && header_size + count * sizeof(Record) <= bytes_.size()) count_ = count;
}

std::string_view LoaderCache::string_at(std::size_t offset) const {
  return offset < bytes_.size() ? bytes_.c_str() + offset : "";
}

std::vector<LoaderCache::Entry> LoaderCache::starting_with(std::string_view prefix) const {
  std::vector<Entry> entries;
  for (std::size_t index = 0; index < count_; ++index) {
    const auto record = value_at<Record>(bytes_, header_size + index * sizeof(Record));
    if (const auto name = string_at(record.name); name.starts_with(prefix)) {
      entries.push_back(
          {std::string(name), std::string(string_at(record.path)), record.flags, record.cpu_features != 0});
    }
  }
  return entries;
}

}  // namespace accelvitals
