#pragma once

#include <deque>

#include "support/elf/loader.hpp"

namespace accelvitals {

/// The objects that one process would load, in the loader's breadth-first order.
class LinkMap {
 public:
  struct Object {
    Library library;
    Strings names;                   ///< Every name that now stands for it.
    const Object* parent = nullptr;  ///< The first object that asked for it.
  };

  /// One request for a library, and how it was met.
  struct Edge {
    const Object* from = nullptr;
    std::string name;
    const Object* to = nullptr;  ///< Null if nothing was found.
    std::vector<PassedOver> passed_over;
  };

  /// Loads `first`, then `preloads` as LD_PRELOAD would, then all that they need.
  LinkMap(const Loader& loader, Library first, const Strings& preloads = {});
  LinkMap(const LinkMap&) = delete;
  LinkMap& operator=(const LinkMap&) = delete;

  [[nodiscard]] const std::deque<Object>& objects() const { return objects_; }
  [[nodiscard]] const std::vector<Edge>& edges() const { return edges_; }
  [[nodiscard]] const Object* named(const std::string& name) const;
  /// Where the object's own requests are looked for.
  [[nodiscard]] SearchScope scope_of(const Object& object) const;

 private:
  void request(const Object& from, const std::string& name, const SearchScope& scope);

  const Loader* loader_;
  std::deque<Object> objects_;
  std::vector<Edge> edges_;
};

}  // namespace accelvitals
