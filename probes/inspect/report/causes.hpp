// Gathers the faults of many files into one finding a cause.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <tuple>

#include "accelvitals/finding.hpp"
#include "base/strings.hpp"
#include "base/version.hpp"
#include "inspect/files/usage.hpp"
#include "node/view/elf/symbol_table.hpp"

namespace accelvitals::inspect {

/// What a fault means for a folder, since working environments have parts that load only if they can.
/// For a file that was named, every fault is certain. In a folder, the file's Usage has the last word.
enum class Severity : std::uint8_t {
  usual,     ///< Plugins are like that. It is only listed, unless it breaks most of the folder.
  doubtful,  ///< It warns, unless it breaks most of a package.
  certain
};

/// What the loader says when a fault makes it give up.
struct LoaderError {
  enum class Step : std::uint8_t { finding_libraries, checking_versions, binding_symbols };

  std::pair<Step, std::size_t> turn;  ///< Of a file's errors, the user sees only the earliest.
  std::string words;                  ///< For undefined symbols, only the path of the object that lacks them.
  std::vector<Import> undefined{};
};

struct Fault {
  Key key;
  Severity severity = Severity::certain;
  /// Of the faults with one key, the one that needs the newest release is told, since its fix cures them all.
  std::optional<Version> need{};
  std::optional<LoaderError> error{};
};

class Causes {
 public:
  using FileId = std::size_t;

  explicit Causes(const NodeFiles& files) : node_files_(files), usages_(files) {}

  /// `folder` is the inspected folder that the file was found in, or empty for a file that was named.
  FileId add_file(std::string path, const std::string& folder);
  /// `describe` is called only if this fault is the one to be told. Its finding's key is ignored.
  void blame(FileId id, const Fault& fault, const std::function<Finding()>& describe);
  /// A finding that stands for itself, such as a pass. The first with a key is kept.
  void note(Finding finding);

  [[nodiscard]] std::size_t file_count() const { return files_.size(); }
  [[nodiscard]] bool is_faulty(FileId file) const { return files_[file].is_faulty; }
  /// A cause whose error the user sees comes first, and then the one that breaks the most files.
  [[nodiscard]] Findings findings() const;

 private:
  struct File {
    std::string path;
    std::string folder;  ///< Empty for a file that was named.
    std::string package;
    bool is_faulty = false;
    Usage usage{};  ///< Looked up at its first fault.
  };
  struct Cause {
    Finding finding;
    std::tuple<Severity, Usage::Kind, std::optional<Version>> told;
    std::optional<LoaderError> told_error;
    std::map<FileId, Severity> files;
  };

  /// The error that an import or a named file ends with.
  struct Stop {
    std::size_t turn = 0;
    LoaderError error;
    Key cause;
  };

  void note_stop(const File& file, const Fault& fault);
  void add_stops(Finding& finding) const;
  [[nodiscard]] Status status_of(const Cause& cause, const std::set<std::string>& working_builds) const;
  [[nodiscard]] Finding finding_for(const Cause& cause, const std::set<std::string>& working_builds) const;

  NodeFiles node_files_;
  Usages usages_;
  std::vector<File> files_;
  std::map<std::string, std::size_t> sizes_;  ///< Of each folder and package, in files.
  std::map<Key, Cause> causes_;
  std::map<std::string, Stop> stops_;  ///< By module; the named files share the empty name.
  Findings notes_;
};

}  // namespace accelvitals::inspect
