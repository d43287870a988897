#include "base/confined_open.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

#include "base/strings.hpp"

namespace accelvitals {
namespace {

std::optional<Descriptor> ask_kernel(int top, const std::string& path, int flags, std::uint64_t rules) {
  open_how how{};
  how.flags = static_cast<unsigned>(flags | O_CLOEXEC);
  how.resolve = RESOLVE_IN_ROOT | rules;
  Descriptor file(static_cast<int>(::syscall(SYS_openat2, top, path.c_str(), &how, sizeof how)));
  // A seccomp profile may refuse with any error, so only those that are about the path are believed.
  if (file || errno == ENOENT || errno == ENOTDIR || is_descriptor_shortage(errno)) return file;
  return std::nullopt;
}

Descriptor walk_down(int top, const std::string& real_path, int flags) {
  Strings names = split(real_path, '/');
  std::erase(names, "");
  if (names.empty()) names.emplace_back(".");
  Descriptor reached;
  for (const auto& name : names) {
    const int wanted = &name == &names.back() ? flags : O_PATH | O_DIRECTORY;
    reached = Descriptor(::openat(reached ? reached.get() : top, name.c_str(), wanted | O_NOFOLLOW | O_CLOEXEC));
    if (!reached) return {};
  }
  // With O_PATH, a link at the end is opened itself.
  struct stat status{};
  if (::fstat(reached.get(), &status) != 0) return {};
  if (!S_ISLNK(status.st_mode)) return reached;
  errno = ELOOP;
  return {};
}

}  // namespace

std::optional<Descriptor> open_in_root(int top, const std::string& path, int flags) {
  return ask_kernel(top, path, flags, RESOLVE_NO_MAGICLINKS);
}

Descriptor open_without_links(int top, const std::string& real_path, int flags) {
  if (auto file = ask_kernel(top, real_path, flags, RESOLVE_NO_SYMLINKS)) return std::move(*file);
  return walk_down(top, real_path, flags);
}

std::string name_of(const Descriptor& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

}  // namespace accelvitals
