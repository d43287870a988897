// Captures on disk. Each function throws UsageError with the file's name and the cause.
#pragma once

#include "base/descriptor.hpp"
#include "daemon/capture/capture.hpp"

namespace accelvitals {

/// Opened before the node is gathered, so that a bad path is told at once. What it holds stays until `write`.
class CaptureFile {
 public:
  explicit CaptureFile(std::string path);

  void write(const Json& capture);

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  Descriptor file_;
};

/// Also reads one that has been unpacked.
Capture read_capture(const std::string& path);

}  // namespace accelvitals
