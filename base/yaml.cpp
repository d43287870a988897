#include "base/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <set>
#include <sstream>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t depth_limit = 16;
constexpr std::size_t bytes_per_value = 100;

/// Builds the tree from parser events, so that the limits hold before anything large exists.
class Builder final : public YAML::EventHandler {
 public:
  Builder(std::size_t value_limit, unsigned file) : value_limit_(value_limit), file_(file) {}

  Yaml take() { return std::move(document_); }
  [[nodiscard]] YamlLine line_of(const YAML::Mark& mark) const { return {std::max(mark.line + 1, 1), file_}; }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(node(Yaml::Kind::null, mark), anchor); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    Yaml scalar = node(Yaml::Kind::scalar, mark);
    if (contains(value, {"\0", 1})) throw YamlError(scalar.line, "a value holds a NUL byte");
    scalar.scalar = value;
    charge(value.size() / bytes_per_value, scalar.line);
    add(std::move(scalar), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YamlError(line_of(mark), "an alias refers to the value that contains it");
    charge_copy(found->second, open_.size(), line_of(mark));
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(node(Yaml::Kind::list, mark), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(node(Yaml::Kind::map, mark), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Yaml node;
    YAML::anchor_t anchor;
  };

  Yaml node(Yaml::Kind kind, const YAML::Mark& mark) {
    Yaml made;
    made.kind = kind;
    made.line = line_of(mark);
    charge(1, made.line);
    return made;
  }

  void charge(std::size_t values, YamlLine line) {
    values_ += values;
    if (values_ > value_limit_)
      throw YamlError(line, text("too large: more than {} values, aliases expanded", value_limit_));
  }

  void charge_copy(const Yaml& copied, std::size_t depth, YamlLine line) {
    check_depth(depth, line);
    charge(1 + (copied.scalar.size() + copied.key.size()) / bytes_per_value, line);
    for (const auto& item : copied.items) charge_copy(item, depth + 1, line);
  }

  static void check_depth(std::size_t depth, YamlLine line) {
    if (depth > depth_limit) throw YamlError(line, text("nested more than {} levels deep", depth_limit));
  }

  void open(Yaml container, YAML::anchor_t anchor) {
    check_depth(open_.size() + 1, container.line);
    open_.push_back({std::move(container), anchor});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (closed.node.kind == Yaml::Kind::map) closed.node.items = pair_up(std::move(closed.node.items));
    add(std::move(closed.node), closed.anchor);
  }

  static std::vector<Yaml> pair_up(std::vector<Yaml> keys_and_values) {
    std::vector<Yaml> items;
    std::vector<Yaml> merged;
    std::set<std::string> seen;
    for (std::size_t index = 0; index + 1 < keys_and_values.size(); index += 2) {
      const Yaml& key = keys_and_values[index];
      Yaml& value = keys_and_values[index + 1];
      if (key.kind != Yaml::Kind::scalar) throw YamlError(key.line, "a key must be a name");
      if (!seen.insert(key.scalar).second)
        throw YamlError(key.line, text("'{}' is given twice", printable(key.scalar, 60)));
      value.key = key.scalar;
      value.line = key.line;
      if (key.scalar != "<<") {
        items.push_back(std::move(value));
        continue;
      }
      merged = value.kind == Yaml::Kind::list ? std::move(value.items) : std::vector{value};
    }
    for (Yaml& source : merged) {
      if (source.kind != Yaml::Kind::map) throw YamlError(source.line, "'<<' takes a map or a list of maps");
      for (Yaml& item : source.items) {
        if (seen.insert(item.key).second) items.push_back(std::move(item));
      }
    }
    return items;
  }

  void add(Yaml value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = value;
    if (!open_.empty()) {
      open_.back().node.items.push_back(std::move(value));
    } else if (document_.kind == Yaml::Kind::null) {
      document_ = std::move(value);
    } else if (value.kind != Yaml::Kind::null) {
      throw YamlError(value.line, "a second document starts here; the file may hold only one");
    }
  }

  std::size_t value_limit_;
  unsigned file_;
  std::size_t values_ = 0;
  Yaml document_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Yaml> anchors_;
};

bool is_utf16(std::string_view source) {
  return source.starts_with("\xff\xfe") || source.starts_with("\xfe\xff") || contains(source.substr(0, 2), {"\0", 1});
}

// yaml-cpp reads some tab-indented files without complaint, but not as they look.
void refuse_tab_indents(std::string_view source, unsigned file) {
  int number = 0;
  for (const auto& line : split(source, '\n')) {
    ++number;
    const auto start = line.find_first_not_of(" \t");
    if (start != std::string::npos && line[start] != '#' && contains(line.substr(0, start), "\t")) {
      throw YamlError({number, file}, "this line is indented with a tab; YAML needs spaces");
    }
  }
}

}  // namespace

const Yaml& Yaml::operator[](std::string_view name) const {
  static const Yaml absent;
  const auto found = std::ranges::find(items, name, &Yaml::key);
  return found == items.end() ? absent : *found;
}

Yaml parse_yaml(std::string source, std::size_t value_limit, unsigned file) {
  if (!is_utf16(source)) {
    source = replace_all(replace_all(std::move(source), "\r\n", "\n"), "\r", "\n");
    // Text pasted from a page brings no-break spaces, and joined files bring a mark each.
    source = replace_all(replace_all(std::move(source), "\u00a0", " "), "\ufeff", "");
    refuse_tab_indents(source, file);
  }
  std::istringstream stream(source);
  Builder builder(value_limit, file);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw YamlError(builder.line_of(error.mark), "not valid YAML: " + printable(error.msg, 200));
  }
  return builder.take();
}

}  // namespace accelvitals
