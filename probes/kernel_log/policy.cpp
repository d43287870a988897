#include "kernel_log/policy.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/time.hpp"

namespace accelvitals::kernel_log {

Policy Policy::of(const Run& run) {
  Policy policy;
  for (const auto& [option, gravity] :
       {std::pair{"ignore", Gravity::harmless}, {"warn", Gravity::watch}, {"fail", Gravity::reset}}) {
    for (const auto& value : run.settings(option)) {
      const auto code = parse_code(value);
      if (!code) {
        policy.mistakes.push_back(
            text("'{}' takes codes such as 109 or sxid20034, not '{}'", option, printable(value, 60)));
      } else if (policy.classes.try_emplace(*code, gravity).first->second != gravity) {
        policy.mistakes.push_back(text("'{}' repeats {}, which has a class already", option, printable(value, 60)));
      }
    }
  }
  for (const auto& [option, time] : {std::pair{"warn_for", &policy.warn_for},
                                     {"old_after", &policy.old_after},
                                     {"quiet_time", &policy.quiet_time}}) {
    const auto value = run.setting(option);
    if (!value) continue;
    const auto duration = parse_duration(*value);
    *time = duration.value_or(*time);
    if (!duration)
      policy.mistakes.push_back(text("'{}' takes a time such as 12h, not '{}'", option, printable(*value, 60)));
  }
  return policy;
}

Gravity Policy::gravity_of(const Event& event) const {
  // The driver says it twice, with the Xid and without, and one class covers both.
  const bool is_off_bus = event.kind == Kind::off_bus;
  if (event.lifted || (event.kind != Kind::xid && event.kind != Kind::sxid && !is_off_bus)) return event.gravity;
  const auto own = classes.find({event.kind == Kind::sxid, is_off_bus ? xid_off_bus : event.code});
  if (own == classes.end()) return event.gravity;
  return is_fatal(own->second) ? std::max(own->second, event.gravity) : own->second;
}

}  // namespace accelvitals::kernel_log
