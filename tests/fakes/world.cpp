#include "tests/fakes/world.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <map>

#include "base/format.hpp"
#include "base/node_files.hpp"

namespace accelvitals::fake {
namespace {

const std::string& folder() {
  static const std::string path = [] {
    Dl_info self{};
    ::dladdr(reinterpret_cast<void*>(&folder), &self);
    return parent_folder(self.dli_fname);
  }();
  return path;
}

const std::map<std::string, std::string>& settings() {
  static const auto all = [] {
    std::map<std::string, std::string> values;
    for (const auto& line : lines(NodeFiles().read(folder() + "/simulated.conf").value_or("")))
      values[std::string(before(line, "="))] = after(line, "=");
    return values;
  }();
  return all;
}

/// Any value of `uuid` stands for another card.
unsigned card_in(int gpu) {
  const auto name = setting(gpu, "uuid");
  return name ? 1 + static_cast<unsigned>(std::hash<std::string>()(*name) % 255) : 0;
}

}  // namespace

std::optional<std::string> setting(int gpu, const std::string& key, const char* fallback) {
  auto entry = settings().find(std::to_string(gpu) + "." + key);
  if (entry == settings().end()) entry = settings().find(key);
  std::string value = entry != settings().end() ? entry->second : fallback;
  if (value == "-") return std::nullopt;
  return value;
}

std::optional<std::uint64_t> number(int gpu, const std::string& key, const char* fallback) {
  return parse_integer<std::uint64_t>(setting(gpu, key, fallback).value_or(""));
}

int injected(const char* call, int gpu) {
  std::string fault = setting(gpu, std::string("call.") + call, "0").value_or("0");
  if (fault.starts_with("once ")) {
    // A setting for all GPUs is one odd answer, and not one for each.
    const int owner = settings().contains(text("{}.call.{}", gpu, call)) ? gpu : no_gpu;
    const Descriptor marker(
        ::open(text("{}/simulated.{}.{}", folder(), call, owner).c_str(), O_CREAT | O_EXCL | O_WRONLY, 0644));
    fault = marker ? std::string(after(fault, " ")) : "0";
  }
  if (fault == "crash") static_cast<void>(std::raise(SIGSEGV));
  while (fault == "hang") ::pause();
  return parse_integer(fault).value_or(0);
}

void journal(const std::string& line) {
  const Descriptor file(::open((folder() + "/simulated.log").c_str(), O_WRONLY | O_APPEND));
  if (file) write_all(file.get(), line + "\n");
}

std::array<char, 16> Unit::uuid() const {
  return {'\x5e',
          '\xa7',
          0,
          static_cast<char>(card_in(gpu)),
          0,
          0,
          0,
          0,
          0,
          0,
          0,
          0,
          0,
          0,
          static_cast<char>(instance + 1),
          static_cast<char>(gpu)};
}

std::string Unit::uuid_text() const {
  return text("{}-5ea700{:02x}-0000-0000-0000-00000000{:02x}{:02x}", instance < 0 ? "GPU" : "MIG", card_in(gpu),
              instance + 1, gpu);
}

int gpu_count() { return static_cast<int>(number(no_gpu, "gpus", "0").value_or(0)); }

}  // namespace accelvitals::fake
