// What the jobs of an environment need a file for.
#pragma once

#include <cstdint>
#include <map>

#include "inspect/files/python_package.hpp"

namespace accelvitals::inspect {

struct Usage {
  enum class Kind : std::uint8_t {
    plugin,    ///< Its host goes on without it, or it is a test.
    optional,  ///< Its package can be imported without it.
    unknown,
    imported
  };

  Kind kind = Kind::unknown;
  std::string module{};  ///< The import that loads it.
  std::size_t turn = 0;  ///< How many of the package's extension modules are loaded before it.
};

/// Reads each package's source once.
class Usages {
 public:
  explicit Usages(NodeFiles files) : files_(std::move(files)) {}

  /// `folder` is the inspected folder that the file was found in.
  Usage of(const std::string& path, const std::string& folder);

 private:
  Usage in_package(const std::string& path);

  NodeFiles files_;
  std::map<std::string, PythonPackage> packages_;
};

}  // namespace accelvitals::inspect
