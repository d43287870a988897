#include "driver/memory.hpp"

#include <nlohmann/json.hpp>

#include "base/format.hpp"

namespace accelvitals::driver {
namespace {

constexpr int layout = 1;
constexpr std::size_t state_limit = 128 << 10;

}  // namespace

Memory Memory::decode(std::string_view state) {
  const auto json = nlohmann::json::parse(state, nullptr, false);
  Memory memory;
  if (!json.is_object()) return memory;
  try {
    if (json.at("layout") != layout) return memory;
    json.at("gpus").get_to(memory.gpus);
    json.at("fabric_manager_pid").get_to(memory.fabric_manager_pid);
    json.at("readings").get_to(memory.earlier_);
    if (json.contains("boot")) memory.boot_ = json.at("boot").get<std::string>();
    memory.module_ = json.value("module", "");
  } catch (const nlohmann::json::exception&) {
    return {};
  }
  return memory;
}

std::string Memory::encode() const {
  nlohmann::json json{
      {"layout", layout}, {"gpus", gpus}, {"fabric_manager_pid", fabric_manager_pid}, {"readings", current_}};
  if (boot_) json.update({{"boot", *boot_}, {"module", module_}});
  const auto dump = [&] { return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace); };
  if (std::string state = dump(); state.size() <= state_limit) return state;
  json["readings"].clear();
  return dump();
}

bool Memory::note_module(const std::string& boot, const std::string& module) {
  const bool is_same_boot = std::exchange(boot_, boot) == boot;
  const bool has_changed = std::exchange(module_, module) != module;
  return is_same_boot && has_changed && !module.empty();
}

std::optional<Strings> Memory::recall(const std::string& name, const std::string& stamp, const Reader& read) {
  for (const auto* readings : {&current_, &earlier_}) {
    const auto known = readings->find(name);
    if (known == readings->end() || known->second.empty() || known->second.front() != stamp) continue;
    const Strings& kept = current_[name] = known->second;
    return Strings(kept.begin() + 1, kept.end());
  }
  auto values = read();
  if (values) append(current_[name] = {stamp}, *values);
  return values;
}

std::optional<Strings> Memory::recall_file(const NodeFiles& files, const std::string& path, const Reader& read) {
  const auto status = files.status(path);
  if (!status) return std::nullopt;
  return recall(path,
                text("{} {} {}.{}", status->st_ino, status->st_size, status->st_ctim.tv_sec, status->st_ctim.tv_nsec),
                read);
}

}  // namespace accelvitals::driver
