#include "base/format.hpp"
#include "inspect/checks/checks.hpp"
#include "inspect/checks/link_line.hpp"
#include "inspect/files/conda.hpp"
#include "inspect/files/python.hpp"
#include "inspect/reasons.hpp"
#include "inspect/symbols/symbol_names.hpp"

namespace accelvitals::inspect {
namespace {

/// Drops the symbols that a sibling or a host program in the same folder exports. Each file is read once for all.
void excuse_by_siblings(Inspection& inspection, const std::string& folder) {
  for (const auto& path : inspection.index_of(folder).files()) {
    inspection.progress("looking for symbols in " + folder);
    std::shared_ptr<const SymbolTable> table;
    // A wheel's libraries get loaded for all to use, but a mere copy of libibverbs nearby does not.
    const bool is_preloaded = family_of_library(path) == nullptr || !site_folder_of(path).empty();
    for (auto& [object, stray] : inspection.strays) {
      if (stray.sibling_folder != folder || stray.symbols.empty() || !is_preloaded) continue;
      if (!table) table = inspection.binder.table(path);
      if (!table) break;
      std::erase_if(stray.symbols, [&](const Import& symbol) { return table->provides(symbol); });
    }
  }
}

/// Every host program has libc, whether a library asks for it or not, and Python has more of glibc.
void excuse_by_libc(Inspection& inspection) {
  if (inspection.strays.empty()) return;
  for (const std::string name : {"libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "libutil.so.1"}) {
    const auto library = inspection.loader.find(name).library;
    const auto table = library ? inspection.binder.table(library->real_path) : nullptr;
    for (auto& [object, stray] : inspection.strays) {
      if (table && (stray.is_in_python || name == "libc.so.6"))
        std::erase_if(stray.symbols, [&](const Import& symbol) { return table->provides(symbol); });
    }
  }
}

/// A library that the object needs, and that has the same function in the other C++ ABI.
std::string library_in_other_abi(Inspection& inspection, const std::string& object, const StraySymbols& stray,
                                 const std::string& symbol) {
  const LinkMap map(inspection.loader, read_file(inspection.files, object));
  for (const auto& edge : map.edges()) {
    if (edge.from != &map.objects().front()) continue;
    Strings paths{edge.to != nullptr ? edge.to->library.real_path : ""};
    if (edge.to == nullptr && !stray.sibling_folder.empty())
      paths = inspection.index_of(stray.sibling_folder).named(edge.name, object);
    if (paths.empty() || !inspection.binder.table(paths.front())) continue;
    bool has_twin = false;
    ElfFile(inspection.files, paths.front()).visit_dynamic_symbols([&](const ElfSymbol& other) {
      has_twin = has_twin || (other.exported && differ_in_cxx_abi(symbol, other.name));
    });
    if (has_twin) return paths.front();
  }
  return "";
}

std::optional<Finding> other_cxx_abi(Inspection& inspection, const std::string& object, const StraySymbols& stray) {
  const auto symbol = std::ranges::find_if(stray.symbols, [](const Import& each) {
    return each.name.starts_with("_Z") && (uses_new_cxx_abi(each.name) || contains(each.name, "Ss"));
  });
  if (symbol == stray.symbols.end()) return std::nullopt;
  const std::string library = library_in_other_abi(inspection, object, stray, symbol->name);
  if (library.empty()) return std::nullopt;
  const int theirs = uses_new_cxx_abi(symbol->name) ? 0 : 1;
  return found(reasons::cxx_abi_mismatch, {"symbols", "", library + " (C++ ABI)"},
               text("{} needs {}, which {} has only in the other C++ ABI: they were built with _GLIBCXX_USE_CXX11_ABI "
                    "set to {} and {}.",
                    base_name(object), demangled(symbol->name), library, 1 - theirs, theirs),
               text("Rebuild {} with `-D_GLIBCXX_USE_CXX11_ABI={}`, or install the build of it that fits.",
                    base_name(object), theirs))
      .with("symbol", printable(symbol->name, 512));
}

Finding unlinked(const Inspection& inspection, const std::string& object, const LinkPlan& plan) {
  Strings symbols;
  Strings libraries;
  for (const auto& library : plan.libraries) {
    append(symbols, library.symbols);
    libraries.push_back("lib" + library.name);
  }
  const std::string installs = plan.fix_by_installing(inspection);
  return found(reasons::not_linked, {"symbols", "", list_in_prose(libraries) + " (not linked)"},
               text("{} calls {}, but is not linked with {}.", base_name(object), symbols_in_prose(symbols, 2),
                    list_in_prose(libraries)),
               text("{}Link it again with `{}` after the sources and object files. The linker drops a library that "
                    "comes before them.",
                    installs.empty() ? "" : installs + " ", plan.flags()));
}

std::string fix_for_unknown(Inspection& inspection, const std::string& object, const Strings& symbols) {
  const std::string prefix = conda_prefix_of(inspection.files, object);
  if (!prefix.empty() && symbols.front().starts_with("iJIT_"))
    return text("MKL dropped this symbol in 2024.1. Go back with {}, or install a newer build of the package.",
                conda_command("install", prefix, "'mkl<2024.1'"));
  if (const CondaPackage* owner = inspection.conda.owner_of(object)) {
    return text(
        "It is from conda's {} {}, which was built with other releases of its libraries. Update it with {}. {} "
        "shows what changed in the environment.",
        owner->name, owner->version, owner->update(), conda_command("list", prefix, "--revisions"));
  }
  return "Rebuild it against the libraries that are installed, or install the releases that it was built with. "
         "If it is a plugin whose host program supplies these, nothing is wrong.";
}

Finding unknown_symbols(Inspection& inspection, const std::string& object, const Strings& symbols) {
  return found(reasons::symbol_missing, {"symbols", "", printable(symbols.front(), 256)},
               text("{} needs {}, which none of its libraries has.", base_name(object), symbols_in_prose(symbols, 2)),
               fix_for_unknown(inspection, object, symbols))
      .with("symbol", printable(symbols.front(), 512));
}

}  // namespace

void check_stray_symbols(Inspection& inspection) {
  std::set<std::string> folders;
  for (const auto& [object, stray] : inspection.strays) folders.insert(stray.sibling_folder);
  folders.erase("");
  for (const auto& folder : folders) excuse_by_siblings(inspection, folder);

  excuse_by_libc(inspection);
  std::erase_if(inspection.strays, [](const auto& entry) { return entry.second.symbols.empty(); });
  if (inspection.strays.empty()) return;
  Linker linker(inspection);
  for (const auto& [object, stray] : inspection.strays) {
    inspection.progress("looking for the libraries that " + base_name(object) + " calls");
    const auto blame = [&, &path = object, &noted = stray](const Finding& finding, Severity least) {
      for (auto [file, fault] : noted.files) {
        fault.key = finding.key;
        fault.severity = std::max(fault.severity, least);
        if (fault.error) fault.error->undefined = noted.symbols;
        inspection.causes.blame(file, fault, [&] { return Finding(finding).with("needed_by", path); });
      }
    };
    if (const auto finding = other_cxx_abi(inspection, object, stray)) {
      blame(*finding, Severity::certain);
      continue;
    }
    const LinkPlan plan = linker.plan(stray.symbols);
    const bool is_of_the_stack = std::ranges::any_of(plan.libraries, [](const LinkPlan::Part& part) {
      return part.family != nullptr && part.family->maker != Family::Maker::compiler;
    });
    if (!plan.libraries.empty())
      blame(unlinked(inspection, object, plan), is_of_the_stack ? Severity::certain : Severity::usual);
    if (!plan.unknown.empty()) blame(unknown_symbols(inspection, object, plan.unknown), Severity::usual);
  }
}

}  // namespace accelvitals::inspect
