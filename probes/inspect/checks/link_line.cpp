#include "inspect/checks/link_line.hpp"

#include "base/format.hpp"
#include "inspect/reasons.hpp"

namespace accelvitals::inspect {
namespace {

using Part = LinkPlan::Part;

/// Moves the symbols that a library exports from `symbols` to its part.
void take_symbols(Binder& binder, Part& part, std::vector<Import>& symbols) {
  const auto table = part.library ? binder.table(part.library->real_path) : nullptr;
  std::erase_if(symbols, [&](const Import& symbol) {
    // With no copy to look into, the name has to do.
    const bool has_it =
        table ? table->provides(symbol) : part.family != nullptr && family_of_symbol(symbol.name) == part.family;
    if (has_it) part.symbols.push_back(symbol.name);
    return has_it;
  });
}

bool needs(const Part& part, const Part& other) {
  if (!part.library) return other.name == "ibverbs" && part.name != other.name;
  return std::ranges::any_of(part.library->header.needed,
                             [&](const auto& name) { return link_name(name) == other.name; });
}

/// A static link resolves from left to right, so each library comes before those that it needs.
std::vector<Part> in_link_order(std::vector<Part> remaining) {
  std::vector<Part> ordered;
  while (!remaining.empty()) {
    auto next = std::ranges::find_if(remaining, [&](const Part& part) {
      return std::ranges::none_of(remaining, [&](const Part& other) { return needs(other, part); });
    });
    if (next == remaining.end()) next = remaining.begin();
    ordered.push_back(std::move(*next));
    remaining.erase(next);
  }
  return ordered;
}

/// NVIDIA ends its packages' names in the release: cuda-cudart-dev-12-4, but libcudnn9-dev-cuda-12 and libnccl-dev.
std::string package_name(const Inspection& inspection, const Family& family, const std::string& stem) {
  const bool is_numbered = family.maker == Family::Maker::cuda_toolkit || family.maker == Family::Maker::nvidia_driver;
  if (!is_numbered || stem.starts_with("libnccl") || stem.starts_with("libcusparselt")) return stem;
  const auto toolkits = nvidia::find_toolkits(inspection.node);
  if (toolkits.empty()) return "cuda-toolkit";
  const nvidia::CudaRelease release = toolkits.front().release;
  return stem.ends_with("-cuda") ? text("{}-{}", stem, release.major_number)
                                 : text("{}-{}-{}", stem, release.major_number, release.minor_number);
}

struct ObjectSymbols {
  std::vector<Import> imports;
  bool has_main = false;
};

ObjectSymbols read_objects(Inspection& inspection, const Strings& paths) {
  std::set<std::string, std::less<>> defined;
  std::set<std::string, std::less<>> wanted;
  for (const auto& path : paths) {
    ElfFile(inspection.files, path).visit_object_symbols([&](const ElfSymbol& symbol) {
      (symbol.imported ? wanted : defined).emplace(symbol.name);
    });
  }
  ObjectSymbols symbols{{}, defined.contains("main")};
  for (const auto& name : wanted) {
    const bool from_host = !symbols.has_main && !host_supplying(name).empty();
    if (!defined.contains(name) && !is_toolchain_symbol(name) && !from_host) symbols.imports.emplace_back(name);
  }
  // The compiler links these unasked.
  for (const std::string& name :
       {std::string("libc.so.6"), std::string("libgcc_s.so.1"), inspection.loader.platform().loader}) {
    Part implicit{"", nullptr, inspection.loader.find(name).library};
    take_symbols(inspection.binder, implicit, symbols.imports);
  }
  return symbols;
}

std::string link_command(const Strings& paths, bool has_main, LinkPlan plan) {
  const bool is_cxx = std::erase_if(plan.libraries, [](const Part& part) { return part.name == "stdc++"; }) != 0;
  Strings command{is_cxx ? "g++" : "gcc"};
  if (!has_main) command.emplace_back("-shared");
  for (const auto& path : paths) command.push_back(shell_word(paths.size() == 1 ? base_name(path) : path));
  const std::string stem(before(base_name(paths.front()), ".o"));
  append(command, {"-o", shell_word(has_main ? stem : stem + ".so")});
  if (!plan.libraries.empty()) command.push_back(plan.flags());
  return join(command, " ");
}

}  // namespace

std::string LinkPlan::flags() const {
  Strings all;
  for (const auto& part : libraries) {
    if (!part.folder_flag.empty()) add_unique(all, shell_word(part.folder_flag));
  }
  for (const auto& part : libraries) all.push_back(shell_word("-l" + part.name));
  return join(all, " ");
}

std::string LinkPlan::fix_by_installing(const Inspection& inspection) const {
  Strings debs;
  Strings rpms;
  for (const auto& part : libraries) {
    if (!part.dev_file.empty()) continue;
    const Family* family = part.family;
    add_unique(debs,
               family != nullptr ? package_name(inspection, *family, family->dev_deb) : text("lib{}-dev", part.name));
    add_unique(rpms,
               family != nullptr ? package_name(inspection, *family, family->dev_rpm) : text("lib{}-devel", part.name));
  }
  return debs.empty() ? "" : text("Install the development files with {}.", inspection.packages.install(debs, rpms));
}

Linker::Linker(Inspection& inspection) : inspection_(&inspection) {
  const NodeFiles& files = inspection.files;
  default_folders_ = words(replace_all(inspection.node.variable("LIBRARY_PATH").value_or(""), ":", " "));
  append(default_folders_, inspection.loader.platform().system_folders);
  append(default_folders_, {"/usr/local/lib", "/usr/local/lib64"});
  append(default_folders_, files.glob(text("/usr/lib/gcc/{}-*/*", inspection.loader.platform().name)));
  for (const auto& toolkit : nvidia::find_toolkits(inspection.node)) {
    for (const char* layout :
         {"lib64", "lib", "targets/*/lib", "extras/CUPTI/lib64", "lib64/stubs", "lib/stubs", "targets/*/lib/stubs"})
      append(other_folders_, files.glob(toolkit.folder, layout));
  }
  append(other_folders_, inspection.loader.folders());
}

Part Linker::locate(const std::string& name) const {
  const Inspection& inspection = *inspection_;
  Part part{name, family_of_library(text("lib{}.so", name))};
  const auto look_in = [&](const std::string& folder) {
    for (const char* ending : {"so", "a"}) {
      const std::string path = text("{}/lib{}.{}", folder, name, ending);
      if (part.dev_file.empty() && inspection.files.is_file(path)) part.dev_file = path;
    }
    return !part.dev_file.empty();
  };
  if (std::ranges::none_of(default_folders_, look_in) && std::ranges::any_of(other_folders_, look_in))
    part.folder_flag = "-L" + parent_folder(part.dev_file);

  // The development file may be a linker script or an archive, and then the run-time library tells the symbols.
  Strings paths{part.dev_file};
  if (!part.dev_file.empty())
    append(paths, inspection.files.glob(parent_folder(part.dev_file), text("lib{}.so.*", name)));
  for (const auto& entry : inspection.loader.cache().starting_with(text("lib{}.so.", name)))
    paths.push_back(entry.path);
  for (const auto& path : paths) {
    part.library = path.empty() ? std::nullopt : inspection.loader.find(path).library;
    if (part.library && part.library->is_sound()) return part;
  }
  part.library.reset();
  return part;
}

void Linker::search_installed(LinkPlan& plan, std::vector<Import>& symbols) {
  if (!installed_) {
    Strings names{"m", "stdc++", "pthread", "dl", "rt", "gomp"};
    for (const auto& folder : default_folders_) {
      for (const auto& path : inspection_->files.glob(folder, "lib*.so")) add_unique(names, link_name(path));
    }
    installed_.emplace();
    // A sanitizer's runtime has its own copy of many a library's functions.
    for (const auto& name : names) {
      if (!matches("*san", name)) installed_->push_back(locate(name));
    }
  }
  for (auto candidate = installed_->begin(); candidate != installed_->end() && !symbols.empty(); ++candidate) {
    if (!candidate->library) continue;
    const auto planned = std::ranges::find(plan.libraries, candidate->name, &Part::name);
    Part part = *candidate;
    take_symbols(inspection_->binder, planned != plan.libraries.end() ? *planned : part, symbols);
    if (!part.symbols.empty()) plan.libraries.push_back(std::move(part));
  }
}

LinkPlan Linker::plan(std::vector<Import> symbols) {
  Strings names;
  for (const auto& symbol : symbols) {
    if (const Family* family = family_of_symbol(symbol.name)) add_unique(names, std::string(family->name));
  }
  LinkPlan plan;
  for (const auto& name : names) {
    Part part = locate(name);
    take_symbols(inspection_->binder, part, symbols);
    if (!part.symbols.empty()) plan.libraries.push_back(std::move(part));
  }
  if (!symbols.empty()) search_installed(plan, symbols);
  for (const auto& symbol : symbols) plan.unknown.push_back(symbol.name);
  plan.libraries = in_link_order(std::move(plan.libraries));
  return plan;
}

Findings judge_object_files(Inspection& inspection, const Strings& paths) {
  const ObjectSymbols symbols = read_objects(inspection, paths);
  const LinkPlan plan = Linker(inspection).plan(symbols.imports);
  const std::string command = link_command(paths, symbols.has_main, plan);
  const Key key{"link_line", "", paths.front()};

  Strings absent;
  for (const auto& part : plan.libraries) {
    if (part.dev_file.empty()) absent.push_back(text("lib{}.so", part.name));
  }
  Findings findings{absent.empty()
                        ? passed(key, text("Link it with `{}`.{}", command,
                                           plan.libraries.empty()
                                               ? ""
                                               : " The libraries must come after the object files, in this order."))
                        : found(reasons::dev_files_missing, key,
                                text("{} cannot be linked, since the linker finds no {}.", base_name(paths.front()),
                                     list_in_prose(absent)),
                                text("{} Then link it with `{}`.", plan.fix_by_installing(inspection), command))};
  findings.front().add("command", command);
  constexpr std::size_t most_shown = 60;
  for (std::size_t index = 0; index < std::min(plan.libraries.size(), most_shown); ++index) {
    const Part& part = plan.libraries[index];
    const std::string lacking =
        part.library ? part.library->path + ", without its development files" : "nothing that is installed";
    findings.front().add("-l" + part.name, text("{} from {}", symbols_in_prose(part.symbols, 3),
                                                part.dev_file.empty() ? lacking : part.dev_file));
  }
  if (!plan.unknown.empty()) {
    findings.push_back(found(reasons::symbol_missing, {"symbols", "", paths.front()},
                             text("No installed library has {}, which {} needs.", symbols_in_prose(plan.unknown, 3),
                                  base_name(paths.front())),
                             "Name the program's other object files too, or install the library that has these.")
                           .as(Status::warn));
  }
  return findings;
}

}  // namespace accelvitals::inspect
