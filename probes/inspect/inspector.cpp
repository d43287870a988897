#include "inspect/inspector.hpp"

#include <elf.h>

#include <cerrno>

#include "base/format.hpp"
#include "inspect/checks/checks.hpp"
#include "inspect/checks/link_line.hpp"
#include "inspect/files/python.hpp"
#include "inspect/reasons.hpp"
#include "inspect/report/dependency_tree.hpp"

namespace accelvitals::inspect {
namespace {

std::string machine_name(const ElfHeader& header) {
  switch (header.machine) {
    case EM_X86_64: return header.native_class ? "x86_64" : "x32";
    case EM_386: return "32-bit x86";
    case EM_AARCH64: return "aarch64";
    case EM_ARM: return "32-bit Arm";
    case EM_PPC64: return "ppc64";
    case EM_RISCV: return "RISC-V";
    case EM_CUDA: return "a GPU";
    default: return text("ELF machine {}", header.machine);
  }
}

/// What to inspect in place of a file that is no ELF file.
std::string advice_on(const NodeFiles& files, const std::string& path) {
  const std::string start = files.read(path, 512).value_or("");
  if (start.starts_with("#!") || path.ends_with(".py"))
    return "It is a script. Inspect the program or the environment that it runs in.";
  if (start.starts_with("!<arch>"))
    return "It is a static library. Inspect the object files in it: `ar x` unpacks them.";
  if (start.starts_with("PK")) return "It is an archive. Install or unpack it, and inspect the folder.";
  if (contains(start, "GROUP") || contains(start, "INPUT"))
    return "It is a linker script. Inspect the library that it names.";
  return "Name a program, a shared library, an object file or a folder.";
}

class Inspector {
 public:
  Inspector(Inspection& inspection, const Request& request) : inspection_(inspection), request_(request) {}

  Findings run() && {
    for (const auto& path : request_.paths) inspect(path);
    check_stray_symbols(inspection_);
    if (!object_files_.empty()) link(object_files_);
    Findings findings = inspection_.causes.findings();
    for (const auto& target : targets_) {
      if (auto finding = pass_of(target)) findings.push_back(std::move(*finding));
    }
    append(findings, std::move(trees_));
    return findings;
  }

 private:
  /// A path that was named, and the files that it stands for.
  struct Target {
    Finding pass;
    Causes::FileId first = 0;
    Causes::FileId end = 0;
    bool is_folder = false;
  };

  void note(Finding finding) { inspection_.causes.note(std::move(finding)); }

  void refuse(const std::string& path, const std::string& words, const std::string& fix) {
    note(found(reasons::not_inspectable, {"file", "", path}, text("{} {}.", path, words), fix));
  }

  void blind(const std::string& path, const std::string& message, Status status) {
    note(found(reasons::not_permitted, {"access", "", path}, message, "Run it as the owner of these files, or as root.")
             .as(status));
  }

  [[nodiscard]] bool is_native(const ElfHeader& header) const {
    return header.native_class && header.machine == inspection_.loader.platform().machine;
  }

  void inspect(const std::string& path) {
    const NodeFiles::Trace trace = inspection_.files.trace(path);
    if (trace.error == 0)
      return inspection_.files.is_folder(path) ? inspect_folder(path, trace.path) : inspect_named(path);
    if (trace.error == EACCES)
      return blind(path, text("{} is in a folder that this user cannot enter.", path), request_.status_when_blind);
    std::string words = text("cannot be reached ({})", error_text(trace.error));
    if (trace.error == ELOOP) words = "is a link in a loop of links";
    if (trace.error == ENOENT)
      words = inspection_.files.link_target(path) ? text("is a link to {}, which does not exist", trace.path)
                                                  : "does not exist";
    refuse(path, words, text("`namei -l {}` shows where the path breaks.", shell_word(path)));
  }

  void unreadable(const std::string& path, const ElfError& error) {
    if (error.defect == ElfDefect::unreadable)
      return blind(path, text("{} {}.", path, error.what()), request_.status_when_blind);
    if (error.defect == ElfDefect::not_elf) return refuse(path, error.what(), advice_on(inspection_.files, path));
    note(corrupt(path, error));
  }

  Finding corrupt(const std::string& path, const ElfError& error) {
    return found(reasons::library_corrupt, {"libraries", "", path}, text("{} {}.", path, error.what()),
                 inspection_.fix_by_reinstalling(
                     path, "Install, copy or build it again; check first that the disk is not full."));
  }

  void inspect_named(const std::string& path) {
    try {
      const Library file = read_file(inspection_.files, path);
      const ElfHeader& header = file.header;
      if (!is_native(header)) {
        return refuse(
            path,
            text("is built for {}, and this node is {}", machine_name(header), inspection_.loader.platform().name),
            "Use the build for this node's processor.");
      }
      if (header.type == ET_REL) return object_files_.push_back(path);
      if (header.type == ET_EXEC && !header.has_dynamic_section)
        return note(
            passed({"load", "", path}, text("{} is linked statically, and needs no library.", base_name(path))));
      if (!header.has_dynamic_section)
        return refuse(path, "holds nothing to load: it is a core dump or a debug file",
                      "Name the program or library itself.");
      inspect_file(file);
    } catch (const ElfError& error) {
      unreadable(path, error);
    }
  }

  void inspect_file(const Library& file) {
    const Load load(inspection_, file, "");
    check_load(load);
    Strings stand_ins;
    for (const auto& object : load.map().objects()) {
      if (object.stands_in) stand_ins.push_back(object.library.path);
      check_wheels(load.id(), site_folder_of(object.library.real_path), object.library.real_path);
    }
    const std::size_t count = load.map().objects().size() - 1;
    std::string message = text("{} loads: {} {} found, with every symbol that it needs.", base_name(file.path), count,
                               count == 1 ? "library is" : "libraries are");
    if (const std::string loop = dependency_loop(load.map()); !loop.empty()) message += " " + loop;
    targets_.push_back({passed({"load", "", file.path}, message).with("taken_as_preloaded", list_in_prose(stand_ins)),
                        load.id(), load.id() + 1});
    if (request_.shows_tree)
      append(trees_,
             tree_findings(file.path, text("What {} loads, and why:", base_name(file.path)), dependency_tree(load)));
  }

  void check_wheels(Causes::FileId file, const std::string& site_folder, const std::string& library) {
    if (const auto conflict = conflict_over(inspection_.files, inspection_.wheels_in(site_folder), library))
      inspection_.causes.blame(file, {conflict->key}, [&] { return *conflict; });
  }

  void check_wheels_within(const std::string& folder) {
    Strings sites = inspection_.index_of(folder).site_folders();
    add_unique(sites, site_folder_of(folder + "/"));
    for (const auto& site : sites) {
      const WheelFiles& claims = inspection_.wheels_in(site);
      for (const auto& [path, wheels] : claims) {
        if (auto conflict = is_within(path, folder) ? conflict_over(inspection_.files, claims, path) : std::nullopt)
          note(std::move(*conflict));
      }
    }
  }

  /// What became of a folder's files.
  struct Tally {
    Strings unreadable;
    Strings foreign;
    std::map<std::string, std::string> outside_libraries;
  };

  void inspect_member(const std::string& path, const std::string& folder, Tally& tally) {
    try {
      const Library file = read_file(inspection_.files, path);
      if (!is_native(file.header)) return tally.foreign.push_back(path);
      if (!file.header.has_dynamic_section) {
        if (file.header.type == ET_EXEC) inspection_.causes.add_file(path, folder);  // static, so it loads
        return;
      }
      const Load load(inspection_, file, folder);
      check_load(load);
      if (request_.shows_tree) add_outside_libraries(load, folder, tally.outside_libraries);
    } catch (const ElfError& error) {
      if (error.defect == ElfDefect::unreadable) return tally.unreadable.push_back(path);
      const bool is_empty = error.defect == ElfDefect::empty;
      if (error.defect == ElfDefect::not_elf || (is_empty && !is_library_name(path))) return;
      Fault fault{{"libraries", "", path}, is_empty ? Severity::doubtful : Severity::certain};
      if (is_empty) fault.error = {{LoaderError::Step::finding_libraries, 0}, path + ": file too short"};
      inspection_.causes.blame(inspection_.causes.add_file(path, folder), fault, [&] { return corrupt(path, error); });
    }
  }

  void inspect_folder(const std::string& path, const std::string& folder) {
    const FolderIndex& index = inspection_.index_of(folder);
    if (index.is_over_limit()) {
      return refuse(path,
                    text("has over {} entries, {} programs and libraries, or {} levels", FolderIndex::entry_limit,
                         FolderIndex::file_limit, FolderIndex::depth_limit),
                    "Name the environments in it one by one.");
    }
    const Causes::FileId first = inspection_.causes.file_count();
    Tally tally{index.unreadable(), {}, {}};
    for (std::size_t done = 0; const auto& file : index.files()) {
      inspection_.progress(text("file {} of {}", ++done, index.files().size()));
      if (std::ranges::none_of(request_.ignored, [&](const auto& pattern) {
            return matches(pattern, file) || matches(pattern, base_name(file));
          }))
        inspect_member(file, folder, tally);
    }
    check_wheels_within(folder);
    const bool is_empty = inspection_.causes.file_count() == first;
    if (!tally.unreadable.empty()) {
      blind(path, text("{} cannot be read by this user.", list_in_prose(tally.unreadable, 3)),
            is_empty ? request_.status_when_blind : Status::warn);
    } else if (is_empty && !index.object_files().empty()) {
      describe_object_files(path, index.object_files());
    } else if (is_empty) {
      refuse(path, text("holds no program or library for {}", inspection_.loader.platform().name),
             "Name the folder that they are installed in.");
    }
    targets_.push_back({passed({"load", "", path}, "")
                            .with("for_other_processors", list_in_prose(tally.foreign, 3))
                            .with("broken_links", list_in_prose(index.broken_links(), 3)),
                        first, inspection_.causes.file_count(), true});
    append(trees_, tree_findings(path, text("What {} gets from outside, and why:", path),
                                 {tally.outside_libraries.begin(), tally.outside_libraries.end()}));
  }

  /// The files of a folder need not make one program, so only a link line that works is told.
  void describe_object_files(const std::string& folder, Strings paths) {
    note(passed({"load", "", folder}, text("{} holds only object files or static libraries, which are not loaded. Name "
                                           "those of one program to see how to link it.",
                                           folder)));
    std::erase_if(paths, [&](const std::string& path) {
      try {
        const ElfFile file(inspection_.files, path);
        if (!is_native(file.header())) return true;
        file.visit_object_symbols([](const ElfSymbol&) {});
        return false;
      } catch (const ElfError&) {
        return true;  // an archive, or a compiler's own format
      }
    });
    const Findings findings = paths.empty() ? Findings{} : judge_object_files(inspection_, paths);
    if (findings.size() == 1 && !findings.front().is_problem()) note(findings.front());
  }

  void link(Strings paths) {
    // One by one first, so that a damaged one is named.
    std::erase_if(paths, [&](const std::string& path) {
      try {
        ElfFile(inspection_.files, path).visit_object_symbols([](const ElfSymbol&) {});
        return false;
      } catch (const ElfError& error) {
        unreadable(path, error);
        return true;
      }
    });
    for (auto& finding : paths.empty() ? Findings{} : judge_object_files(inspection_, paths)) note(std::move(finding));
  }

  [[nodiscard]] std::optional<Finding> pass_of(const Target& target) const {
    std::size_t sound = 0;
    for (auto file = target.first; file < target.end; ++file) sound += inspection_.causes.is_faulty(file) ? 0U : 1U;
    if (sound == 0) return std::nullopt;
    Finding finding = target.pass;
    if (target.is_folder)
      finding.message =
          text("{} of {} programs and libraries in {} load.", sound, target.end - target.first, finding.key.subject);
    return finding;
  }

  Inspection& inspection_;
  const Request& request_;
  std::vector<Target> targets_;
  Strings object_files_;
  Findings trees_;
};

}  // namespace

void check_load(const Load& load) {
  for (const auto check : {check_libraries, check_symbols, check_older_copies, check_driver, check_verbs_providers})
    check(load);
}

Findings inspect_paths(Inspection& inspection, const Request& request) { return Inspector(inspection, request).run(); }

}  // namespace accelvitals::inspect
