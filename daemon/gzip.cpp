#include "daemon/gzip.hpp"

#include <zlib.h>

#include <memory>

namespace accelvitals {

std::optional<std::string> gzip(const std::string& plain) {
  // Metrics repeat themselves within a few lines, so a window of 8 KiB does as well in a fifth of the memory.
  constexpr int window_bits = 13;
  constexpr int memory_level = 5;
  constexpr int with_gzip_header = 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window_bits + with_gzip_header, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    return std::nullopt;
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, ::deflateEnd);

  std::string packed(::deflateBound(&stream, plain.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(plain.data());
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (::deflate(&stream, Z_FINISH) != Z_STREAM_END) return std::nullopt;
  return packed.substr(0, stream.total_out);
}

}  // namespace accelvitals
