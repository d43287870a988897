// What a search for a shared library found, as plain values.
#pragma once

#include <cstdint>

#include "base/strings.hpp"

namespace accelvitals {

enum class ElfDefect : std::uint8_t { none, unreadable, empty, not_elf, truncated, malformed, not_shared };

/// Completes a sentence about the file: "is empty". It is empty for no defect.
std::string words_for(ElfDefect defect, std::string_view detail);

/// What the loader reads before it maps a file.
struct ElfHeader {
  std::uint16_t type = 0;     ///< ET_*
  std::uint16_t machine = 0;  ///< EM_*
  bool native_class = false;  ///< 64-bit and little-endian
  bool has_dynamic_section = false;
  bool no_default_folders = false;
  bool binds_at_once = false;
  bool is_position_independent_program = false;
  std::string interpreter;
  std::string soname;
  Strings needed;
  std::optional<std::string> rpath;
  std::optional<std::string> runpath;
};

/// The rule that led to a file, in the order in which the loader tries them.
enum class Origin : std::uint8_t { direct, rpath, library_path, setting, runpath, cache, system };

/// A file that the loader would pick.
struct Library {
  std::string path;  ///< As the loader opens it.
  std::string real_path;
  Origin origin = Origin::direct;
  std::string folder;  ///< The entry of the search path.
  ElfHeader header;
  ElfDefect defect = ElfDefect::none;  ///< Why loading stops at this file.
  std::string defect_detail{};
  std::string rpath_owner{};  ///< The object whose RPATH led to it.

  [[nodiscard]] bool is_sound() const { return defect == ElfDefect::none; }
  [[nodiscard]] std::string defect_words() const { return words_for(defect, defect_detail); }
};

/// A file of the right name that the loader goes past.
struct PassedOver {
  enum class Why : std::uint8_t { dangling, unreadable, foreign };

  std::string path;
  Why why = Why::dangling;
  std::string detail;  ///< Completes a sentence about the path.
  bool is_link_loop = false;
};

/// The outcome of the search for one name.
struct Lookup {
  std::optional<Library> library;
  std::vector<PassedOver> passed_over;
};

}  // namespace accelvitals
