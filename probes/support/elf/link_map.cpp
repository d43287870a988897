#include "support/elf/link_map.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t request_limit = 20'000;

// A program's $ORIGIN comes from /proc/self/exe, so its links are resolved. A library's are not.
std::string origin_of(const LinkMap::Object& object) {
  const bool is_program = object.parent == nullptr && !object.library.header.interpreter.empty();
  return parent_folder(is_program ? object.library.real_path : object.library.path);
}

}  // namespace

LinkMap::LinkMap(const Loader& loader, Library first, const Strings& preloads) : loader_(&loader) {
  const Strings names{first.path, first.header.soname};
  const Object& root = objects_.emplace_back(Object{std::move(first), names, nullptr});
  for (const auto& name : preloads) request(root, name, scope_of(root));
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows during the walk
  for (std::size_t index = 0; index < objects_.size(); ++index) {
    const Object& object = objects_[index];
    const SearchScope scope = scope_of(object);
    for (const auto& name : object.library.header.needed) request(object, name, scope);
  }
}

const LinkMap::Object* LinkMap::named(const std::string& name) const {
  const auto found = std::ranges::find_if(objects_, [&](const Object& object) { return is_among(name, object.names); });
  return found == objects_.end() ? nullptr : &*found;
}

SearchScope LinkMap::scope_of(const Object& object) const {
  const ElfHeader& header = object.library.header;
  SearchScope scope{{}, loader_->expand(header.runpath.value_or(""), origin_of(object)), header.no_default_folders};
  // RPATH is inherited from every object up the chain, unless the asker has a RUNPATH.
  for (const Object* link = &object; link != nullptr && !header.runpath; link = link->parent) {
    append(scope.rpath, loader_->expand(link->library.header.rpath.value_or(""), origin_of(*link)));
  }
  return scope;
}

void LinkMap::request(const Object& from, const std::string& name, const SearchScope& scope) {
  if (edges_.size() >= request_limit) return;
  Edge& edge = edges_.emplace_back(Edge{&from, name, named(name), {}});
  if (edge.to != nullptr) return;
  Lookup lookup = loader_->find(contains(name, "$") ? loader_->expand(name, origin_of(from)).front() : name, scope);
  edge.passed_over = std::move(lookup.passed_over);
  if (!lookup.library) return;
  const std::string& real_path = lookup.library->real_path;
  auto same =
      std::ranges::find_if(objects_, [&](const Object& object) { return object.library.real_path == real_path; });
  if (same == objects_.end()) {
    const Strings names{lookup.library->path, lookup.library->header.soname};
    same = objects_.insert(objects_.end(), {std::move(*lookup.library), names, &from});
  }
  same->names.push_back(name);
  edge.to = &*same;
}

}  // namespace accelvitals
