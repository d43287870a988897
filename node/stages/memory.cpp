#include "node/stages/memory.hpp"

#include "node/json.hpp"

namespace accelvitals {

bool Memory::is_held(const Key& key, const Reason& reason) const {
  return std::ranges::any_of(holds, [&](const Memo& hold) { return hold.key == key && hold.reason == reason.code; });
}

std::string Memory::memo_of(const Key& key) const {
  const auto hold =
      std::ranges::find_if(holds, [&](const Memo& each) { return each.key == key && !each.text.empty(); });
  return hold != holds.end() ? hold->text : "";
}

std::string memo_text(const MemoFields& fields) {
  auto json = nlohmann::json::object();
  for (const auto& [name, value] : fields) {
    if (!value.empty()) json[name] = value;
  }
  return json_text(json);
}

MemoFields fields_in(const std::string& memo) { return value_in_json<MemoFields>(memo).value_or(MemoFields()); }

}  // namespace accelvitals
