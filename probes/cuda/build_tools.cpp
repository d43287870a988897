#include "cuda/build_tools.hpp"

#include "base/format.hpp"
#include "cuda/reasons.hpp"
#include "support/packages.hpp"

namespace accelvitals::cuda {
namespace {

std::optional<int> number_after(std::string_view line, std::string_view marker) {
  const std::string_view rest = after(line, marker);
  return parse_integer(rest.substr(0, rest.find_first_not_of("0123456789")));
}

std::vector<ToolOnPath> tools_on_path(const Node& node) {
  const NodeFiles files = node.files().guarded();
  std::vector<ToolOnPath> tools;
  for (const auto& folder : split(node.variable("PATH").value_or(""), ':')) {
    for (const char* name : {"nvcc", "ptxas", "nvlink", "fatbinary"}) {
      const std::string path = text("{}/{}", folder, name);
      if (!folder.starts_with('/') || !files.is_file(path)) continue;
      if (auto toolkit = nvidia::toolkit_at(files, nvidia::toolkit_folder_of(files, path)))
        tools.push_back({path, std::move(*toolkit)});
    }
  }
  return tools;
}

/// Debian's gcc is a link to x86_64-linux-gnu-gcc-13. Elsewhere its own folder under lib/gcc has the version.
std::optional<Version> gcc_version(const NodeFiles& files, const std::string& path) {
  const std::string real = files.real_path(path).value_or("");
  const std::string name = base_name(real);
  if (!contains(name, "gcc") && !contains(name, "g++")) return std::nullopt;
  if (auto version = Version::parse(name.substr(name.rfind('-') + 1))) return version;
  std::vector<Version> versions;
  for (const auto& folder : files.glob(parent_folder(parent_folder(real)), "lib*/gcc/*/*")) {
    if (const auto version = Version::parse(base_name(folder))) add_unique(versions, *version);
  }
  return versions.size() == 1 ? std::optional(versions[0]) : std::nullopt;
}

std::string host_compiler_path(const Node& node, const nvidia::Toolkit& toolkit) {
  const NodeFiles& files = node.files();
  if (const auto chosen = node.variable("NVCC_CCBIN"))
    return files.is_folder(*chosen)   ? *chosen + "/gcc"
           : chosen->starts_with('/') ? *chosen
                                      : node.which(*chosen).value_or("");
  // nvcc looks beside itself first, which is where distributions pin its compiler.
  const std::string beside =
      (toolkit.folder == "/usr" && files.is_folder("/usr/lib/nvidia-cuda-toolkit") ? "/usr/lib/nvidia-cuda-toolkit"
                                                                                   : toolkit.folder) +
      "/bin/gcc";
  return files.exists(beside) ? beside : node.which("gcc").value_or("/usr/bin/gcc");
}

std::optional<HostCompiler> host_compiler(const Node& node, const nvidia::Toolkit& toolkit) {
  const NodeFiles& files = node.files();
  const std::string path = host_compiler_path(node, toolkit);
  const auto version = gcc_version(files, path);
  if (!version) return std::nullopt;
  for (const char* pattern :
       {"include/crt/host_config.h", "targets/*/include/crt/host_config.h", "include/host_config.h"}) {
    for (const auto& header : files.glob(toolkit.folder, pattern)) {
      const auto limit = gcc_limit_in(files.read(header).value_or(""));
      if (!limit) continue;
      const int major = limit->part(0);
      return HostCompiler{path,
                          *version,
                          *limit,
                          header,
                          toolkit.release,
                          detect_packages(files).install({text("g++-{}", major)}, {text("gcc-toolset-{}", major)})};
    }
  }
  return std::nullopt;
}

Finding mixed(const ToolOnPath& one, const ToolOnPath& other, std::string_view relation) {
  const ToolOnPath& newer = one.toolkit.release > other.toolkit.release ? one : other;
  return found(reasons::toolkits_mixed, {"tools"},
               text("On PATH, {} of CUDA {} {} {} of CUDA {}.", one.path, one.toolkit.release.str(), relation,
                    other.path, other.toolkit.release.str()),
               text("Put the toolkit that builds should use first, as in `export PATH={}/bin:$PATH`, and clear CMake's "
                    "cache.",
                    shell_word(newer.toolkit.folder)));
}

Finding judge_path(const std::vector<ToolOnPath>& tools) {
  const ToolOnPath& first = tools.front();
  Strings seen;
  for (const auto& tool : tools) {
    const std::string name = base_name(tool.path);
    if (!is_among(name, seen) && tool.toolkit.release != first.toolkit.release) return mixed(first, tool, "meets");
    if (name == "nvcc" && tool.toolkit.release > first.toolkit.release) return mixed(first, tool, "hides");
    add_unique(seen, name);
  }
  return passed({"tools"}, text("The CUDA tools on PATH are all of {}.", first.toolkit.release.str()));
}

Finding judge_compiler(const HostCompiler& gcc) {
  const Key key{"host_compiler"};
  // Where only the major version is known, it is taken to be within a limit on the minor.
  Finding finding = gcc.version.compare_to_prefix(gcc.limit) <= 0
                        ? passed(key, text("CUDA {} accepts gcc {}.", gcc.release.str(), gcc.version.str()))
                        : found(reasons::host_compiler_too_new, key,
                                text("{} is gcc {}, but nvcc of CUDA {} accepts only gcc {} and older.", gcc.path,
                                     gcc.version.str(), gcc.release.str(), gcc.limit.str()),
                                text("Get gcc {} with {}, and name its g++ with `nvcc -ccbin`; or use a newer toolkit. "
                                     "-allow-unsupported-compiler often only moves the error.",
                                     gcc.limit.str(), gcc.install));
  return std::move(finding).with("compiler", gcc.path).with("limit_from", gcc.header);
}

}  // namespace

std::optional<Version> gcc_limit_in(std::string_view header) {
  std::string condition;
  for (const auto& line : lines(header)) {
    const std::string squeezed = join(words(line), "");
    if (squeezed.starts_with("#if") && contains(squeezed, "__GNUC__>")) condition = squeezed;
    if (!squeezed.starts_with("#error") || !contains(squeezed, "unsupportedGNU")) continue;
    const auto major = number_after(condition, "__GNUC__>");
    const auto minor = number_after(condition, "__GNUC_MINOR__>");
    if (major) return Version::parse(minor ? text("{}.{}", *major, *minor) : std::to_string(*major));
  }
  return std::nullopt;
}

BuildTools BuildTools::gather(const Node& node, const std::vector<nvidia::Toolkit>& toolkits) {
  const bool has_default = !toolkits.empty() && toolkits.front().is_default();
  return {tools_on_path(node), has_default ? host_compiler(node, toolkits.front()) : std::nullopt};
}

Findings judge_build_tools(const BuildTools& facts) {
  Findings findings;
  if (!facts.tools.empty()) findings.push_back(judge_path(facts.tools));
  if (facts.compiler) findings.push_back(judge_compiler(*facts.compiler));
  return findings;
}

}  // namespace accelvitals::cuda
