#include "node/view/elf/library_trust.hpp"

#include "node/view/elf/link_map.hpp"

namespace accelvitals {

std::string objection_to_linking(const Trust& trust, const Loader& loader, const Library& first,
                                 const Strings& opened_later) {
  const LinkMap map(loader, first, opened_later);
  Strings paths;
  for (const auto& object : map.objects()) {
    add_unique(paths, object.library.path);
    // Whoever can write to a folder that is searched, or make it, can add a library to it.
    const SearchScope scope = map.scope_of(object);
    for (const auto& folder : scope.rpath) add_unique(paths, folder);
    for (const auto& folder : scope.runpath) add_unique(paths, folder);
  }
  for (const auto& edge : map.edges()) {
    if (edge.to == nullptr && edge.name.starts_with('/')) add_unique(paths, edge.name);
    for (const auto& near_miss : edge.passed_over) add_unique(paths, near_miss.path);
  }
  if (!first.header.interpreter.empty()) add_unique(paths, first.header.interpreter);
  paths.push_back(loader.platform().config_folder + "/ld.so.cache");
  return trust.objection_to_any(loader.files(), paths);
}

}  // namespace accelvitals
