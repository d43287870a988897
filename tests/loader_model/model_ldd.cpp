// model_ldd ROOT LD_LIBRARY_PATH LD_PRELOAD FILE...: prints what the loader's model expects, to be set beside ld.so.
#include <cstdio>

#include "base/format.hpp"
#include "node/view/elf/binder.hpp"

namespace {

using namespace accelvitals;

void say(const std::string& line) { std::puts(line.c_str()); }

void trace(const Loader& loader, Binder& binder, const Strings& preloads, const std::string& path) {
  const NodeFiles& files = loader.files();
  const LinkMap map(loader, {path, files.real_path(path).value(), Origin::direct, "", ElfFile(files, path).header()},
                    preloads);
  say("file " + path);
  for (const auto& object : map.objects()) {
    if (object.parent != nullptr)
      say(text("{} {}", object.library.is_sound() ? "library" : "damaged", object.library.path));
  }
  for (const auto& edge : map.edges()) {
    if (edge.to == nullptr && !edge.is_preload) say("missing " + edge.name);
  }
  for (const auto& unbound : binder.bind(map)) {
    for (const auto& need : unbound.versions) say(text("version {} {}", need.version, unbound.object->library.path));
    for (const auto& symbol : unbound.symbols) say(text("symbol {} {}", symbol.name, unbound.object->library.path));
  }
}

}  // namespace

int main(int count, char** words) try {
  const Strings arguments(words + 1, words + count);
  const Loader loader(NodeFiles(arguments.at(0)), arguments.at(1));
  Binder binder(loader.files());
  for (std::size_t index = 3; index < arguments.size(); ++index)
    trace(loader, binder, loader.preloads(arguments[2]), arguments[index]);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
