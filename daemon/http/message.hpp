#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace accelvitals::http {

struct Request {
  std::string_view target;
  bool accepts_gzip = false;
};

struct Reply {
  int code = 200;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string body{};
  bool gzipped = false;
};

/// Shared, so that a slow reader costs no copy.
using SharedReply = std::shared_ptr<const Reply>;

inline SharedReply refusal(int code, const std::string& why) {
  return std::make_shared<Reply>(Reply{.code = code, .body = why + "\n"});
}

}  // namespace accelvitals::http
