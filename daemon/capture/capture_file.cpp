#include "daemon/capture/capture_file.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <array>

#include "base/format.hpp"
#include "daemon/config/config.hpp"
#include "daemon/gzip.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t unpacked_limit = 16 << 20;

std::string unpacked(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(::gzopen(path.c_str(), "rbe"), ::gzclose);
  if (!file) throw std::runtime_error(error_text(errno));
  std::string content;
  std::array<char, 65536> buffer{};
  for (int count = 0; (count = ::gzread(file.get(), buffer.data(), buffer.size())) > 0;) {
    content.append(buffer.data(), static_cast<std::size_t>(count));
    if (content.size() > unpacked_limit)
      throw std::runtime_error(text("it is too large: the limit is {} MiB, unpacked", unpacked_limit >> 20));
  }
  int error = Z_OK;
  ::gzerror(file.get(), &error);
  if (error == Z_ERRNO) throw std::runtime_error(error_text(errno));
  if (error != Z_OK) throw std::runtime_error(error == Z_BUF_ERROR ? "it is truncated" : "its gzip data is damaged");
  if (content.empty()) throw std::runtime_error("it is empty");
  return content;
}

}  // namespace

CaptureFile::CaptureFile(std::string path)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0644)) {
  if (!file_) fail();
}

void CaptureFile::write(const Json& capture) {
  const auto packed = gzip(dump(capture) + "\n");
  // A pipe cannot be truncated, and needs not be.
  if (!packed || (::ftruncate(file_.get(), 0) != 0 && errno != EINVAL) || !write_all(file_.get(), *packed)) fail();
}

void CaptureFile::fail() const {
  throw UsageError(text("{}: cannot write the capture: {}", printable(path_), error_text(errno)));
}

Capture read_capture(const std::string& path) {
  try {
    return capture_from(unpacked(path));
  } catch (const std::exception& error) {
    throw UsageError(text("{}: cannot read the capture: {}", printable(path), error.what()));
  }
}

}  // namespace accelvitals
