// Release 0.1.0 stored rows of tab-separated fields: a head, then each port followed by its counters.
#include "rdma_link/judge/counters.hpp"

namespace accelvitals::rdma_link {
namespace {

/// Bounded, so that no sum or difference of times overflows.
Instant instant_from(std::string_view field) {
  return Instant(Duration(std::clamp<std::int64_t>(parse_integer<std::int64_t>(field).value_or(0), 0, 1LL << 42U)));
}

CounterHistory counter_from(const Strings& fields) {
  std::vector<Rise> rises;
  for (const auto& word : words(fields[6])) {
    if (rises.size() < CounterHistory::rise_limit)
      rises.push_back({instant_from(before(word, ":")), parse_integer<std::uint32_t>(after(word, ":")).value_or(0)});
  }
  const bool is_own_file =
      std::ranges::any_of(counter_rules(), [&](const CounterRule& rule) { return fields[2] == rule.file; });
  return {.other_file = is_own_file ? "" : fields[2],
          .value = parse_integer<std::uint64_t>(fields[3]),
          .read_at = instant_from(fields[4]),
          .retry_at = instant_from(fields[5]),
          .rises = std::move(rises),
          .excess = parse_integer<std::uint64_t>(fields[7]).value_or(0),
          .held_from = instant_from(fields[8]),
          .has_worked = !fields[3].empty()};
}

}  // namespace

State migrate(std::string_view stored) {
  const Strings head = split(before(stored, "\n"), '\t');
  if (head.size() != 3 || head[0] != "1") return {};
  State state{.boot_id = head[1]};
  for (const auto& mark : words(head[2])) state.bridge_marks[std::string(before(mark, "="))] = mark.ends_with("=1");
  PortHistory* port = nullptr;
  for (const auto& line : split(after(stored, "\n"), '\n')) {
    const Strings fields = split(line, '\t');
    if (fields.size() == 9 && fields[0] == "counter" && port != nullptr) {
      port->counters[fields[1]] = counter_from(fields);
    } else if (fields.size() == 6 && fields[0] == "port" && fields[5].size() == 5) {
      const auto flag = [&](std::size_t index) { return fields[5][index] == '1'; };
      port = &state.ports[fields[1]];
      *port = {.name = fields[2],
               .pci_address = fields[3],
               .interface = fields[4],
               .seen_active = flag(0),
               .is_management = flag(1),
               .is_virtual_function = flag(2),
               .was_active = flag(3),
               .awaits_counted_drop = flag(4)};
    } else {
      port = nullptr;
    }
  }
  return state;
}

}  // namespace accelvitals::rdma_link
