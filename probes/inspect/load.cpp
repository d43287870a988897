#include "inspect/load.hpp"

#include <elf.h>

#include "base/format.hpp"
#include "inspect/files/python.hpp"
#include "inspect/reasons.hpp"
#include "inspect/symbols/symbol_names.hpp"

namespace accelvitals::inspect {
namespace {

/// The interpreter matters since its own RPATH and libraries come first: conda's brings conda's libstdc++.
Library first_object(const Inspection& inspection, const Library& file) {
  if (is_program(file)) return file;
  std::string host = interpreter_of(inspection.files, file.path);
  if (host.empty() && (is_extension(file.path) || !sibling_folder_of(inspection.files, file.path).empty()))
    host = active_interpreter(inspection.node);
  try {
    Library program = host.empty() ? file : read_file(inspection.files, host);
    return program.header.machine == file.header.machine && program.header.has_dynamic_section ? program : file;
  } catch (const ElfError&) {
    return file;  // a wrapper script, which says nothing of the program behind it
  }
}

std::string siblings_for(const NodeFiles& files, const Library& file, const std::string& folder) {
  if (is_program(file)) return "";
  const std::string own = sibling_folder_of(files, file.path);
  return folder.empty() || is_within(folder, own.empty() ? folder : own) ? files.real_path(own).value_or("") : folder;
}

}  // namespace

Library read_file(const NodeFiles& files, const std::string& path) {
  return {path, files.real_path(path).value_or(path), Origin::direct, parent_folder(path),
          ElfFile(files, path).header()};
}

bool is_program(const Library& file) {
  const ElfHeader& header = file.header;
  return header.type == ET_EXEC || header.is_position_independent_program ||
         (!header.interpreter.empty() && header.soname.empty() && !is_library_name(file.path));
}

std::string tidy_path(const NodeFiles& files, const Library& library) {
  if (library.path.starts_with('/') && !contains(library.path, "/.")) return library.path;
  const auto folder = files.real_path(parent_folder(library.path));
  return folder ? text("{}/{}", *folder, base_name(library.path)) : library.path;
}

Load::Load(Inspection& its_inspection, const Library& file, const std::string& folder)
    : inspection(its_inspection),
      id_(inspection.causes.add_file(file.path, folder)),
      path_(file.path),
      sibling_folder_(siblings_for(inspection.files, file, folder)),
      map_(inspection.loader, first_object(inspection, file), inspection.preloads,
           std::bind_front(&Load::stand_in, this)),
      file_(&map_.objects().front()) {
  if (const Object* opened = file_->library.path == file.path ? nullptr : map_.open(file.path)) file_ = opened;
  loaded_at_once_ = map_.objects().size();
  open_parts(!folder.empty());
}

Load::Load(Inspection& its_inspection, const Library& program, const Strings& mapped)
    : inspection(its_inspection),
      id_(inspection.causes.add_file(program.path, "")),
      path_(program.path),
      is_running_(true),
      mapped_(mapped),
      map_(inspection.loader, program, inspection.preloads, std::bind_front(&Load::stand_in, this)),
      file_(&map_.objects().front()) {
  for (const auto& path : mapped_) {
    const auto library = inspection.loader.find(path).library;
    if (!library || !library->is_sound()) continue;
    // By its name where that leads to it, so that the report can say what made the loader pick it.
    const auto by_name = inspection.loader.find(library->header.soname, map_.scope_of(*file_)).library;
    const bool is_found = by_name && by_name->real_path == library->real_path;
    map_.open(is_found ? library->header.soname : path);
  }
}

std::string Load::stand_in(const std::string& name, const Lookup& searched) const {
  if (contains(name, "/")) return "";
  if (is_running_) {
    if (searched.library && is_among(searched.library->real_path, mapped_)) return "";
    const auto copy = std::ranges::find_if(mapped_, [&](const std::string& path) {
      const auto library = inspection.loader.find(path).library;
      return library && (library->header.soname == name || base_name(path) == name);
    });
    return copy == mapped_.end() ? "" : *copy;
  }
  if (searched.library) return "";
  if (is_made_by(Family::Maker::nvidia_driver, name)) {
    // The GPU Operator keeps the driver apart, and hands it to each container.
    const auto kept_apart =
        inspection.driver.folder.empty() ? std::nullopt : inspection.node.driver_loader().find(name).library;
    return kept_apart ? inspection.driver.folder + kept_apart->real_path : "";
  }
  if (sibling_folder_.empty()) return "";
  for (const auto& path : inspection.index_of(sibling_folder_).named(name, path_)) {
    if (inspection.loader.find(path).library) return path;
  }
  return "";
}

void Load::open_parts(bool is_in_folder) {
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t index = 0; index < map_.objects().size(); ++index) {
    const Object& opener = map_.objects()[index];
    Strings lost;
    for (const auto& part : parts_of(inspection, opener.library)) {
      if (!open_part(opener, part, is_in_folder)) lost.push_back(part.name);
    }
    if (!lost.empty()) lost_parts_.push_back({&opener, std::move(lost)});
  }
}

bool Load::open_part(const Object& opener, const LibraryPart& part, bool is_in_folder) {
  const SearchScope scope = map_.scope_of(opener);
  for (const auto& name : part.names) {
    if (map_.named(name) != nullptr || inspection.loader.find(name, scope).library)
      return map_.open(opener, name) != nullptr;
  }
  // Where no search led to the opener, the path that jobs find it by is not known, and may well lead to its parts.
  if (opener.library.origin != Origin::direct) return false;
  if (inspection.files.exists(text("{}/{}", parent_folder(opener.library.path), part.name))) return true;
  return is_in_folder && !sibling_folder_.empty() &&
         !inspection.index_of(sibling_folder_).named(part.name, path_).empty();
}

std::optional<LoaderError> Load::error_at(const Object& asker, LoaderError::Step step, std::string words) const {
  std::size_t turn = 0;
  while (turn < loaded_at_once_ && &map_.objects()[turn] != &asker) ++turn;
  if (turn == loaded_at_once_) return std::nullopt;
  if (step == LoaderError::Step::binding_symbols) {
    const auto order = map_.binding_order();
    turn = static_cast<std::size_t>(std::ranges::find(order, &asker) - order.begin());
  }
  return LoaderError{{step, turn}, std::move(words)};
}

const Load::Object* Load::loaded(std::string_view name) const {
  const std::string start = text("lib{}.so", name);
  for (const auto& object : map_.objects()) {
    if (object.library.header.soname.starts_with(start) || name_of(object).starts_with(start)) return &object;
  }
  return nullptr;
}

std::vector<Library> Load::other_copies(const Object& asker, const Object& picked) const {
  const std::string name = picked.library.header.soname.empty() ? name_of(picked) : picked.library.header.soname;
  std::vector<Library> copies = inspection.loader.find_all(name, map_.scope_of(asker));
  const std::string folder = is_running_ ? site_folder_of(asker.library.real_path) : sibling_folder_;
  for (const auto& path : folder.empty() ? Strings{} : inspection.index_of(folder).named(name, asker.library.path)) {
    auto copy = inspection.loader.find(path).library;
    if (copy && copy->is_sound() && std::ranges::count(copies, copy->real_path, &Library::real_path) == 0)
      copies.push_back(std::move(*copy));
  }
  std::erase_if(copies, [&](const Library& copy) { return copy.real_path == picked.library.real_path; });
  return copies;
}

std::string Load::why(const Object& picked) const {
  if (picked.preloaded) {
    const bool by_variable = contains(inspection.node.variable("LD_PRELOAD").value_or(""), name_of(picked));
    return text("{} names it", by_variable ? "LD_PRELOAD" : "/etc/ld.so.preload");
  }
  if (is_running_ && picked.library.origin == Origin::direct) return "the process has loaded it";
  if (picked.stands_in) {
    return is_made_by(Family::Maker::nvidia_driver, picked.library.path) ? "the GPU Operator provides it"
                                                                         : "its package is assumed to load it first";
  }
  Library library = picked.library;
  if (contains(library.folder, "/.."))
    library.folder = inspection.files.real_path(library.folder).value_or(library.folder);
  return inspection.loader.why(library);
}

std::string Load::fix_by_preferring(const Object& picked, const Library& better) const {
  const std::string path = tidy_path(inspection.files, better);
  if (picked.preloaded) return text("Stop preloading {}: {}.", picked.library.path, why(picked));
  // An RPATH outranks LD_LIBRARY_PATH, and a system folder at its head would shadow much else.
  const bool needs_preload = picked.library.origin == Origin::rpath || better.origin >= Origin::cache;
  const std::string put_first =
      needs_preload ? text("`export LD_PRELOAD={}`", shell_word(path))
                    : text("`export LD_LIBRARY_PATH={}:$LD_LIBRARY_PATH`", shell_word(parent_folder(path)));
  if (picked.library.origin == Origin::library_path)
    return text("Take {} off LD_LIBRARY_PATH, or put the correct copy first with {}.", picked.library.folder,
                put_first);
  return text("Put the correct copy first with {}.", put_first);
}

Finding Load::shadowed(const Object& asker, const Object& picked, const Library& better,
                       const std::string& shortcoming) const {
  const std::string path = tidy_path(inspection.files, picked.library);
  const std::string better_path = tidy_path(inspection.files, better);
  // Only the package's own code can tell whether it loads its copy before the loader turns to the system's.
  const bool may_be_preloaded = better.origin == Origin::direct && picked.library.origin >= Origin::cache &&
                                !picked.preloaded && !is_running_ && !site_folder_of(better_path).empty();
  return found(reasons::library_shadowed, {},
               text("{} gets {}, which {}, in place of {}, since {}.{}", name_of(asker), path, shortcoming, better_path,
                    why(picked), may_be_preloaded ? " That is harmless if the package loads its own copy first." : ""),
               fix_by_preferring(picked, better))
      .as(may_be_preloaded ? Status::warn : Status::fail)
      .with("picked", path)
      .with("picked_because", why(picked))
      .with("fitting_copy", better_path)
      .with("needed_by", tidy_path(inspection.files, asker.library));
}

}  // namespace accelvitals::inspect
