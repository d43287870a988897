#include "daemon/capture/anonymize.hpp"

#include "daemon/capture/stand_ins.hpp"

namespace accelvitals {
namespace anonymizing {
namespace {

/// A key that is no field's name belongs to a map that has no row. One with a digit may be an interface's name.
std::optional<Kind> kind_of_unlisted_key(const std::string& key, Kind fallback) {
  constexpr std::string_view of_names = "abcdefghijklmnopqrstuvwxyz_0123456789";
  if (fallback != Kind::unclassed || key.find_first_not_of(of_names) != std::string::npos) return fallback;
  return key.find_first_of("0123456789") != std::string::npos ? std::optional(Kind::text) : std::nullopt;
}

// NOLINTBEGIN(misc-no-recursion): a capture's depth is limited
class Walk {
 public:
  explicit Walk(const Rewrite& rewrite) : rewrite_(&rewrite) {}

  /// `fallback` is the kind of a field that has no row.
  void value(Json& json, const Field& field, Kind fallback) const {
    if (const auto keys = json.is_object() ? kind_of_keys(field) : std::nullopt) {
      Json renamed = Json::object();
      for (const auto& [key, each] : json.items()) {
        item(each, field, fallback);
        renamed[(*rewrite_)(field, *keys, key)] = std::move(each);
      }
      json = std::move(renamed);
    } else {
      item(json, field, fallback);
    }
  }

 private:
  void item(Json& json, const Field& field, Kind fallback) const {
    if (json.is_string()) {
      string(json.get_ref<std::string&>(), field, fallback);
    } else if (json.is_array()) {
      for (Json& each : json) item(each, field, fallback);
    } else if (json.is_object()) {
      Json renamed = Json::object();
      for (const auto& [key, each] : json.items()) {
        value(each, {field.name, key}, fallback);
        const auto kind = kind_of_unlisted_key(key, fallback);
        renamed[kind ? (*rewrite_)(field, *kind, key) : key] = std::move(each);
      }
      json = std::move(renamed);
    }
  }

  void string(std::string& value, const Field& field, Kind fallback) const {
    Kind kind = kind_of(field);
    if (kind == Kind::document || kind == Kind::memo) {
      if (Json inner = Json::parse(value, nullptr, false); inner.is_object()) {
        // One name for all, since a part stands in two fields and must stay the same in both.
        item(inner, {"", "document"}, kind == Kind::memo ? Kind::text : fallback);
        value = dump(inner);
        return;
      }
      kind = Kind::text;  // the state of release 0.1.0, or the part of a plugin that is not built in
    }
    value = (*rewrite_)(field, kind == Kind::unclassed ? fallback : kind, value);
  }

  const Rewrite* rewrite_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void rewrite_texts(Json& capture, const Rewrite& rewrite) {
  Walk(rewrite).value(capture, {"", "capture"}, Kind::unclassed);
}

}  // namespace anonymizing

Json anonymized(Json capture) {
  using anonymizing::Field;
  using anonymizing::Kind;
  anonymizing::StandIns stand_ins(capture.at("node").get<std::string>());
  anonymizing::rewrite_texts(capture, [&](const Field&, Kind kind, const std::string& value) {
    stand_ins.learn(kind, value);
    return value;
  });
  stand_ins.stop_learning();
  anonymizing::rewrite_texts(
      capture, [&](const Field&, Kind kind, const std::string& value) { return stand_ins.replaced(kind, value); });
  return capture;
}

}  // namespace accelvitals
