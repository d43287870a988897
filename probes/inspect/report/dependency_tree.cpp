#include "inspect/report/dependency_tree.hpp"

#include "base/format.hpp"

namespace accelvitals::inspect {
namespace {

using Edge = LinkMap::Edge;

constexpr std::size_t rows_in_finding = 64;  // the most evidence that a finding may have
constexpr std::size_t row_limit = 1024;
constexpr std::size_t indent_limit = 16;

std::string outcome(const Load& load, const Edge& edge) {
  std::string words = "not found";
  if (edge.to != nullptr) {
    const Library& library = edge.to->library;
    words = text("{} ({})", tidy_path(load.inspection.files, library), load.why(*edge.to));
    if (!library.is_sound()) words += ", which " + library.defect_words();
  }
  for (const auto& passed : edge.passed_over) words += text("; {} {}", passed.path, passed.detail);
  return words;
}

void add_branch(const Load& load, const Load::Object& from, std::size_t depth, std::set<std::string>& shown,
                Pairs& rows) {
  for (const auto& edge : load.map().edges()) {
    if (edge.from != &from || (edge.to != nullptr && edge.to->parent != &from) || rows.size() >= row_limit) continue;
    if (!shown.insert(edge.to != nullptr ? edge.to->library.real_path : edge.name).second) continue;
    rows.emplace_back(std::string(2 * std::min(depth, indent_limit), ' ') + base_name(edge.name), outcome(load, edge));
    if (edge.to != nullptr) add_branch(load, *edge.to, depth + 1, shown, rows);
  }
}

}  // namespace

Pairs dependency_tree(const Load& load) {
  const Load::Object& first = load.map().objects().front();
  Pairs rows{{name_of(first), first.library.path + (&first == &load.file() ? "" : " (the environment's interpreter)")}};
  std::set<std::string> shown;
  add_branch(load, first, 1, shown, rows);
  return rows;
}

void add_outside_libraries(const Load& load, const std::string& folder, std::map<std::string, std::string>& libraries) {
  for (const auto& object : load.map().objects()) {
    if (object.parent == nullptr || is_within(object.library.real_path, folder) || libraries.size() >= row_limit)
      continue;
    const std::string path = tidy_path(load.inspection.files, object.library);
    if (!libraries.contains(path)) libraries[path] = load.why(object);
  }
}

Findings tree_findings(const std::string& subject, const std::string& message, const Pairs& rows) {
  Findings findings;
  for (const auto& row : rows) {
    if (findings.empty()) {
      findings.push_back(passed({"tree", "", subject}, message));
    } else if (findings.back().evidence.size() == rows_in_finding) {
      findings.push_back(passed({"tree", "", text("{} ({})", subject, findings.size() + 1)}, "Continued."));
    }
    findings.back().evidence.push_back(row);
  }
  return findings;
}

std::string dependency_loop(const LinkMap& map) {
  // What is left, once every object that needs nothing or that nothing needs is taken away, lies on a loop or between
  // two.
  std::vector<const Edge*> edges;
  for (const auto& edge : map.edges()) {
    if (edge.to != nullptr && !edge.is_preload && edge.to != edge.from) edges.push_back(&edge);
  }
  for (std::size_t removed = 1; removed != 0;) {
    std::set<const LinkMap::Object*> askers;
    std::set<const LinkMap::Object*> needed;
    for (const Edge* edge : edges) askers.insert(edge->from), needed.insert(edge->to);
    removed = std::erase_if(
        edges, [&](const Edge* edge) { return !askers.contains(edge->to) || !needed.contains(edge->from); });
  }
  Strings names;
  for (const Edge* edge : edges) add_unique(names, name_of(*edge->from));
  return names.empty() ? "" : text("{} need each other in a loop, which the loader allows.", list_in_prose(names, 4));
}

}  // namespace accelvitals::inspect
