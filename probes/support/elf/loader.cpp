#include "support/elf/loader.hpp"

#include <elf.h>

#include <cerrno>

#include "base/format.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t cache_limit = 16 << 20;
constexpr std::size_t config_file_limit = 256;

}  // namespace

Loader::Loader(NodeFiles files, std::string_view library_path)
    : files_(std::move(files)),
      platform_(Platform::of(files_)),
      cache_(files_.read("/etc/ld.so.cache", cache_limit).value_or("")),
      library_path_(expand(replace_all(std::string(library_path), ";", ":"), ".")) {}

Strings Loader::expand(std::string_view search_path, const std::string& origin) const {
  Strings folders;
  if (search_path.empty()) return folders;
  for (std::string folder : split(search_path, ':')) {
    for (const auto& [token, value] :
         {std::pair{"ORIGIN", origin}, {"LIB", platform_.lib_token}, {"PLATFORM", platform_.name}}) {
      folder = replace_all(replace_all(folder, text("${{{}}}", token), value), text("${}", token), value);
    }
    while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
    add_unique(folders, folder.empty() ? "." : folder);
  }
  return folders;
}

bool Loader::try_file(Lookup& lookup, const std::string& path, Origin origin, const std::string& folder) const {
  const auto pass_over = [&](PassedOver::Why why, std::string detail) {
    if (std::ranges::count(lookup.passed_over, path, &PassedOver::path) == 0) {
      lookup.passed_over.push_back({path, why, std::move(detail)});
    }
    return false;
  };
  if (!files_.exists(path)) {
    if (errno == EACCES) return pass_over(PassedOver::Why::unreadable, "is in a folder that this user cannot enter");
    if (files_.link_target(path)) {
      const auto trace = files_.trace(path);
      return pass_over(PassedOver::Why::dangling, trace.error == ELOOP
                                                      ? "is a link that leads back to itself"
                                                      : text("is a link to {}, which does not exist", trace.path));
    }
    return origin == Origin::cache && pass_over(PassedOver::Why::dangling, "is in the loader cache but does not exist");
  }
  Library library{path, files_.real_path(path).value_or(path), origin, folder, {}, {}};
  try {
    library.header = ElfFile(files_, path).header();
    if (!library.header.native_class || library.header.machine != platform_.machine) {
      return pass_over(PassedOver::Why::foreign, text("is not built for {}", platform_.name));
    }
    if (library.header.type != ET_DYN || !library.header.has_dynamic_section)
      library.defect = "is not a shared library";
  } catch (const ElfError& error) {
    if (error.defect == ElfDefect::unreadable) return pass_over(PassedOver::Why::unreadable, error.what());
    library.defect = error.what();
  }
  lookup.library = std::move(library);
  return true;
}

const Strings& Loader::subfolders_of(const std::string& folder) const {
  const auto [entry, added] = subfolders_.try_emplace(folder);
  if (added) {
    for (const auto& name : platform_.cpu_subfolders) {
      if (std::string path = text("{}/{}", folder, name); files_.is_folder(path))
        entry->second.push_back(std::move(path));
    }
    entry->second.push_back(folder == "/" ? "" : folder);
  }
  return entry->second;
}

bool Loader::try_folders(Lookup& lookup, const std::string& name, const Strings& folders, Origin origin) const {
  for (const auto& folder : folders) {
    for (const auto& subfolder : subfolders_of(folder)) {
      if (try_file(lookup, text("{}/{}", subfolder, name), origin, folder)) return true;
    }
  }
  return false;
}

std::string Loader::cached_path(const std::string& name) const {
  auto entries = cache_.starting_with(name);
  std::erase_if(entries, [&](const auto& entry) { return entry.name != name || entry.flags != platform_.cache_flags; });
  for (const auto& level : platform_.cpu_subfolders) {
    for (const auto& entry : entries) {
      if (entry.needs_cpu_features && parent_folder(entry.path).ends_with(level)) return entry.path;
    }
  }
  const auto plain = std::ranges::find(entries, false, &LoaderCache::Entry::needs_cpu_features);
  return plain == entries.end() ? "" : plain->path;
}

Lookup Loader::find(const std::string& name, const SearchScope& scope) const {
  Lookup lookup;
  if (contains(name, "/")) {
    try_file(lookup, name, Origin::direct, parent_folder(name));
    return lookup;
  }
  if (try_folders(lookup, name, scope.rpath, Origin::rpath) ||
      try_folders(lookup, name, library_path_, Origin::library_path) ||
      try_folders(lookup, name, scope.runpath, Origin::runpath)) {
    return lookup;
  }
  // The loader takes one answer from the cache. If that file is gone it moves on to the system folders.
  const std::string cached = cached_path(name);
  const bool barred = scope.no_default_folders &&
                      std::ranges::any_of(platform_.system_folders,
                                          [&](const auto& folder) { return cached.starts_with(folder + "/"); });
  if (!cached.empty() && !barred && try_file(lookup, cached, Origin::cache, parent_folder(cached))) return lookup;
  if (!scope.no_default_folders) try_folders(lookup, name, platform_.system_folders, Origin::system);
  return lookup;
}

void Loader::read_config(const std::string& file, Strings& seen) const {
  if (is_among(file, seen) || seen.size() >= config_file_limit) return;
  seen.push_back(file);
  for (const auto& line : lines(files_.read(file).value_or(""))) {
    const std::string entry(trim(before(line, "#")));
    if (entry.starts_with('/')) configured_.emplace_back(entry, file);
    const Strings fields = words(entry);
    for (std::size_t index = 1; index < fields.size() && fields[0] == "include"; ++index) {
      const std::string folder = fields[index].starts_with('/') ? "" : parent_folder(file);
      for (const auto& included : files_.glob(folder, fields[index])) read_config(included, seen);
    }
  }
}

const std::vector<std::pair<std::string, std::string>>& Loader::configured_folders() const {
  if (Strings seen; configured_.empty()) read_config("/etc/ld.so.conf", seen);
  return configured_;
}

std::string Loader::config_naming(const std::string& folder) const {
  const auto real = files_.real_path(folder);
  for (const auto& [configured, file] : configured_folders()) {
    if (real && files_.real_path(configured) == real) return file;
  }
  return "";
}

Strings Loader::folders() const {
  Strings all = library_path_;
  for (const auto& [folder, file] : configured_folders()) add_unique(all, folder);
  for (const auto& folder : platform_.system_folders) add_unique(all, folder);
  return all;
}

std::string Loader::why(const Library& library) const {
  switch (library.origin) {
    case Origin::direct: return "it is named by its path";
    case Origin::rpath: return text("RPATH has {}", library.folder);
    case Origin::library_path: return text("LD_LIBRARY_PATH has {}", library.folder);
    case Origin::runpath: return text("RUNPATH has {}", library.folder);
    case Origin::system: return text("{} is a system folder", library.folder);
    case Origin::cache: break;
  }
  const std::string config = config_naming(library.folder);
  return config.empty() ? "the loader cache lists it" : text("{} puts {} in the loader cache", config, library.folder);
}

}  // namespace accelvitals
