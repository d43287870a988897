#include "driver/gather/reading_cache.hpp"

#include "base/format.hpp"

namespace accelvitals::driver {
namespace {

constexpr std::size_t readings_limit = 128 << 10;

/// At most, in JSON: an escaped byte takes up to six.
std::size_t stored_size(std::string_view value) {
  const auto is_escaped = [](unsigned char byte) { return byte < ' ' || byte > '~' || byte == '"' || byte == '\\'; };
  return value.size() + 5 * static_cast<std::size_t>(std::ranges::count_if(value, is_escaped)) + 3;
}

}  // namespace

std::optional<Strings> ReadingCache::recall(const std::string& name, const std::string& stamp, const Reader& read) {
  const auto holds = [&](const Reading& each) { return each.name == name && each.stamp == stamp; };
  if (const auto known = std::ranges::find_if(current_, holds); known != current_.end()) return known->values;
  const auto known = std::ranges::find_if(earlier_, holds);
  auto values = known == earlier_.end() ? read() : known->values;
  if (values) current_.push_back({name, stamp, *values});
  return values;
}

std::optional<Strings> ReadingCache::recall_file(const NodeFiles& files, const std::string& path, const Reader& read) {
  const auto status = files.status(path);
  if (!status) return std::nullopt;
  return recall(path,
                text("{} {} {}.{}", status->st_ino, status->st_size, status->st_ctim.tv_sec, status->st_ctim.tv_nsec),
                read);
}

std::vector<Reading> ReadingCache::worth_keeping() const {
  std::size_t size = 0;
  for (const auto& [name, stamp, values] : current_) {
    size += stored_size(name) + stored_size(stamp);
    for (const auto& value : values) size += stored_size(value);
  }
  return size <= readings_limit ? current_ : std::vector<Reading>{};
}

}  // namespace accelvitals::driver
