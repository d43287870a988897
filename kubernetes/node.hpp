// What matters here of a Node object, and the patches that change it.
#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "base/time.hpp"

namespace accelvitals::kubernetes {

using Json = nlohmann::json;

inline constexpr const char* condition_type = "AcceleratorProblem";
inline constexpr const char* taint_key = "accelvitals/unfit";

/// The condition's status: False, True and Unknown.
enum class Fitness : std::uint8_t { fit, unfit, unknown };

struct Statement {
  Fitness fitness = Fitness::unknown;
  std::string reason{};
  std::string message{};

  bool operator==(const Statement&) const = default;
};

struct NodeCondition {
  Statement says{};
  std::optional<WallTime> heartbeat{};
  std::optional<WallTime> transition{};
};

struct Node {
  std::string name{};
  std::string uid{};
  std::string version{};
  std::optional<NodeCondition> condition{};
  bool is_tainted = false;
  std::vector<Json> other_taints{};
};

using Nodes = std::map<std::string, Node>;  ///< By name.

/// Empty if there is no string there.
std::string string_at(const Json& object, const char* pointer);
/// Throws if the object has no name or no version.
Node parse_node(const Json& object);

/// A strategic merge patch, which leaves the other conditions alone.
Json condition_patch(const Statement& says, WallTime heartbeat, WallTime transition);
/// A patch replaces the whole list of taints. So it names the node's version, and is refused for any other.
Json taint_patch(const Node& node, bool tainted);

std::string_view status_text(Fitness fitness);

}  // namespace accelvitals::kubernetes
