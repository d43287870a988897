// What the name of a symbol or a library tells.
#pragma once

#include <cstdint>

#include "base/strings.hpp"

namespace accelvitals::inspect {

/// A library whose symbols can be told by their names.
struct Family {
  enum class Maker : std::uint8_t { nvidia_driver, cuda_toolkit, rdma_core, compiler };

  const char* pattern;  ///< Of its symbols: one or more, with shell wildcards.
  const char* name;     ///< As it follows -l.
  Maker maker;
  const char* dev_deb;  ///< For a part of the toolkit, without the release that ends the name.
  const char* dev_rpm;
  const char* conda;
};

/// Null for any other symbol or library.
const Family* family_of_symbol(const std::string& symbol);
const Family* family_of_library(std::string_view path);
bool is_made_by(Family::Maker maker, std::string_view library_path);
inline bool is_nvidias(std::string_view path) {
  return is_made_by(Family::Maker::nvidia_driver, path) || is_made_by(Family::Maker::cuda_toolkit, path);
}

/// "rdmacm" for /usr/lib/librdmacm.so.1.
std::string link_name(std::string_view path);
bool is_library_name(std::string_view name);

/// The program that gives a symbol to its extensions, such as "Python"; empty if it is no such symbol.
std::string_view host_supplying(const std::string& symbol);
/// Whether the compiler or the linker itself defines it.
bool is_toolchain_symbol(const std::string& symbol);

/// A C name comes back as it is.
std::string demangled(const std::string& symbol);
/// Whether a C++ symbol involves std::string or std::list as they have been since GCC 5.
bool uses_new_cxx_abi(std::string_view symbol);
/// Whether two C++ symbols are the same function, built with opposite settings of _GLIBCXX_USE_CXX11_ABI.
bool differ_in_cxx_abi(const std::string& symbol, std::string_view other);
/// The first few, demangled, as a list in prose.
std::string symbols_in_prose(Strings symbols, std::size_t limit);

}  // namespace accelvitals::inspect
