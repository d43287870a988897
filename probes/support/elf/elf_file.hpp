#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/node_files.hpp"

namespace accelvitals {

enum class ElfDefect : std::uint8_t { unreadable, empty, not_elf, truncated, malformed };

/// what() completes a sentence about the file: "is empty".
struct ElfError : std::runtime_error {
  ElfError(ElfDefect its_defect, const std::string& words) : std::runtime_error(words), defect(its_defect) {}
  ElfDefect defect;
};

/// What the loader reads before it maps a file.
struct ElfHeader {
  std::uint16_t type = 0;     ///< ET_*
  std::uint16_t machine = 0;  ///< EM_*
  bool native_class = false;  ///< 64-bit and little-endian
  bool has_dynamic_section = false;
  bool no_default_folders = false;
  std::string interpreter;
  std::string soname;
  Strings needed;
  std::optional<std::string> rpath;
  std::optional<std::string> runpath;
};

struct ElfSymbol {
  std::string name;
  std::string version;       ///< Empty if it has none.
  std::string version_file;  ///< For an import: the soname that was to define the version.
  std::uint64_t address = 0;
  bool defined = false;
  bool weak = false;
  bool hidden_version = false;  ///< name@version and not name@@version
  bool base_version = false;    ///< unversioned, or of the file's oldest version
};

struct VersionNeed {
  std::string file;
  std::string version;
  bool weak = false;
};

/// Reads an ELF file as data, through its program headers as the loader does, and only the parts asked for.
/// Every member throws ElfError.
class ElfFile {
 public:
  ElfFile(const NodeFiles& files, std::string_view path);
  ~ElfFile();

  [[nodiscard]] const ElfHeader& header() const { return header_; }
  [[nodiscard]] Strings defined_versions() const;
  /// The contents of one owner's notes.
  [[nodiscard]] Strings notes(std::string_view owner) const;

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
  ElfHeader header_;
};

}  // namespace accelvitals
