// What would stop a build on this node: mixed toolkits on PATH, and a gcc that nvcc refuses. Nothing is run.
#pragma once

#include "support/nvidia/toolkits.hpp"

namespace accelvitals::cuda {

struct ToolOnPath {
  std::string path;
  nvidia::Toolkit toolkit;
};

struct HostCompiler {
  std::string path;
  Version version;
  Version limit;  ///< The newest that the toolkit accepts, to as many parts as it tests.
  std::string header;
  nvidia::CudaRelease release;
  std::string install;  ///< The command that installs a fitting one.
};

struct BuildTools {
  std::vector<ToolOnPath> tools;  ///< In the order of PATH.
  std::optional<HostCompiler> compiler;

  static BuildTools gather(const Node& node, const std::vector<nvidia::Toolkit>& toolkits);
};

/// The newest gcc that the text of a host_config.h accepts.
std::optional<Version> gcc_limit_in(std::string_view header);

Findings judge_build_tools(const BuildTools& facts);

}  // namespace accelvitals::cuda
