#include "report/names.hpp"

#include <array>
#include <cctype>

#include "base/strings.hpp"

namespace accelvitals {
namespace {

using namespace std::string_view_literals;

constexpr std::array statuses{"skip"sv, "pass"sv, "warn"sv, "unknown"sv, "fail"sv};
constexpr std::array actions{"none"sv,   "restart_job"sv,  "fix_software"sv,    "reset_gpu"sv,
                             "reboot"sv, "check_fabric"sv, "service_hardware"sv};

}  // namespace

std::string_view name_of(Status status) {
  return statuses.at(static_cast<std::size_t>(static_cast<int>(status) - AV_SKIP));
}

std::string_view name_of(Action action) { return actions.at(static_cast<std::size_t>(action)); }

std::optional<Status> status_named(std::string_view name) {
  const auto* found = std::ranges::find(statuses, name);
  if (found == statuses.end()) return std::nullopt;
  return static_cast<Status>(found - statuses.begin() + AV_SKIP);
}

std::optional<Action> action_named(std::string_view name) {
  const auto* found = std::ranges::find(actions, name);
  if (found == actions.end()) return std::nullopt;
  return static_cast<Action>(found - actions.begin());
}

bool is_name(std::string_view name, std::string_view also) {
  const auto allowed = [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || contains(also, {&letter, 1});
  };
  return !name.empty() && name.size() <= 100 && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(name, allowed);
}

}  // namespace accelvitals
