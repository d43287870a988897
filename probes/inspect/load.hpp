#pragma once

#include "inspect/inspection.hpp"
#include "inspect/parts.hpp"

namespace accelvitals::inspect {

/// One file as it would be loaded: in its host program, with all that it needs.
class Load {
 public:
  using Object = LinkMap::Object;

  /// A library that will not find these parts of its own when it opens them.
  struct LostParts {
    const Object* opener;
    Strings names;
  };

  /// `folder` is the inspected folder that the file was found in, if any.
  Load(Inspection& its_inspection, const Library& file, const std::string& folder);
  /// A running program, with the paths of the libraries that it has mapped.
  Load(Inspection& its_inspection, const Library& program, const Strings& mapped);

  [[nodiscard]] const LinkMap& map() const { return map_; }
  [[nodiscard]] const Object& file() const { return *file_; }
  [[nodiscard]] Causes::FileId id() const { return id_; }
  [[nodiscard]] bool is_running() const { return is_running_; }
  [[nodiscard]] const std::vector<LostParts>& lost_parts() const { return lost_parts_; }
  /// Where the libraries lie that the file's package may have loaded before it; empty if there is no such place.
  [[nodiscard]] const std::string& sibling_folder() const { return sibling_folder_; }
  /// The first object that is a copy of this library, as it is named after -l; null if there is none.
  [[nodiscard]] const Object* loaded(std::string_view name) const;

  /// The copies of a library that `asker` could have had in its place: later on its path, or among the siblings.
  [[nodiscard]] std::vector<Library> other_copies(const Object& asker, const Object& picked) const;
  /// Why this copy was chosen: "LD_LIBRARY_PATH has /opt/lib".
  [[nodiscard]] std::string why(const Object& picked) const;
  /// How to make the loader choose `better`.
  [[nodiscard]] std::string fix_by_preferring(const Object& picked, const Library& better) const;
  /// `library_shadowed`. `shortcoming` completes a sentence about the picked copy.
  [[nodiscard]] Finding shadowed(const Object& asker, const Object& picked, const Library& better,
                                 const std::string& shortcoming) const;

  /// The error with which loading ends at this object. There is none for a part that is opened later.
  [[nodiscard]] std::optional<LoaderError> error_at(const Object& asker, LoaderError::Step step,
                                                    std::string words) const;

  void blame(const Fault& fault, const std::function<Finding()>& describe) const {
    inspection.causes.blame(id_, fault, describe);
  }

  Inspection& inspection;

 private:
  [[nodiscard]] std::string stand_in(const std::string& name, const Lookup& searched) const;
  void open_parts(bool is_in_folder);
  bool open_part(const Object& opener, const LibraryPart& part, bool is_in_folder);

  Causes::FileId id_;
  std::string path_;
  std::string sibling_folder_;
  bool is_running_ = false;
  Strings mapped_;
  LinkMap map_;
  const Object* file_;
  std::size_t loaded_at_once_ = 0;  ///< The objects after these are parts, and what they need.
  std::vector<LostParts> lost_parts_;
};

/// A program or a library; throws ElfError.
Library read_file(const NodeFiles& files, const std::string& path);
bool is_program(const Library& file);
/// The last part of its path, for a message.
inline std::string name_of(const LinkMap::Object& object) { return base_name(object.library.path); }
/// Its path without the ".." that $ORIGIN leaves in it.
std::string tidy_path(const NodeFiles& files, const Library& library);

}  // namespace accelvitals::inspect
