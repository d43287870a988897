#include "rdma_link/memory.hpp"

#include "base/format.hpp"

namespace accelvitals::rdma {
namespace {

constexpr std::string_view memory_version = "1";

std::int64_t ticks(Instant instant) { return instant.time_since_epoch().count(); }

/// Bounded, so that no sum or difference of times overflows.
Instant instant_from(std::string_view field) {
  return Instant(Duration(std::clamp<std::int64_t>(parse_integer<std::int64_t>(field).value_or(0), 0, 1LL << 48U)));
}

std::string row(Strings fields) {
  for (auto& field : fields) field = printable(field, 4096);
  return join(fields, "\t") + "\n";
}

std::string encode_counter(const std::string& name, const CounterMemory& counter) {
  Strings rises;
  for (const Rise& rise : counter.rises) rises.push_back(text("{}:{}", ticks(rise.at), rise.amount));
  return row({"counter", name, counter.file, counter.value ? std::to_string(*counter.value) : "",
              std::to_string(ticks(counter.read_at)), std::to_string(ticks(counter.shunned_until)), join(rises, " "),
              std::to_string(counter.excess), std::to_string(ticks(counter.held_from)),
              counter.has_worked ? "1" : "0"});
}

CounterMemory decode_counter(const Strings& fields) {
  std::vector<Rise> rises;
  for (const auto& word : words(fields[6]))
    rises.push_back({instant_from(before(word, ":")), parse_integer<std::uint32_t>(after(word, ":")).value_or(0)});
  return {fields[2], parse_integer<std::uint64_t>(fields[3]), instant_from(fields[4]), instant_from(fields[5]),
          std::move(rises), parse_integer<std::uint64_t>(fields[7]).value_or(0), instant_from(fields[8]),
          // Release 0.1.0 did not store it.
          fields.size() > 9 ? fields[9] == "1" : !fields[3].empty()};
}

}  // namespace

void Memory::enter_boot(const std::string& id) {
  // Without a boot id, a clock that has run backwards tells of the reboot.
  bool is_same = id == boot;
  for (const auto& [identity, port] : ports) {
    for (const auto& [name, counter] : port.counters) is_same &= counter.read_at <= now();
  }
  if (is_same) return;
  boot = id;
  bridges.clear();
  adapters.reset();
  for (auto& [identity, port] : ports) {
    port.was_active = port.drop_is_owed = false;
    port.counters.clear();
  }
}

std::string Memory::encode() const {
  std::string state = row({std::string(memory_version), boot, bridges});
  if (adapters) state += row({"adapters", join(*adapters, " ")});
  for (const auto& [identity, port] : ports) {
    state += row({"port", identity, port.name, port.pci_address, port.interface,
                  text("{:d}{:d}{:d}{:d}{:d}", port.seen_active, port.is_management, port.is_virtual_function,
                       port.was_active, port.drop_is_owed)});
    for (const auto& [name, counter] : port.counters) state += encode_counter(name, counter);
  }
  return state;
}

Memory Memory::decode(std::string_view state) {
  const Strings head = split(before(state, "\n"), '\t');
  if (head.size() != 3 || head[0] != memory_version) return {};
  Memory memory{head[1], head[2], {}};
  PortMemory* port = nullptr;
  for (const auto& line : split(after(state, "\n"), '\n')) {
    const Strings fields = split(line, '\t');
    if ((fields.size() == 9 || fields.size() == 10) && fields[0] == "counter" && port != nullptr) {
      port->counters[fields[1]] = decode_counter(fields);
    } else if (fields.size() == 6 && fields[0] == "port" && fields[5].size() == 5) {
      const auto flag = [&](std::size_t index) { return fields[5][index] == '1'; };
      port = &memory.ports[fields[1]];
      *port = {fields[2], fields[3], fields[4], flag(0), flag(1), flag(2), flag(3), flag(4), {}};
    } else if (fields.size() == 2 && fields[0] == "adapters") {
      memory.adapters = words(fields[1]);
    } else {
      port = nullptr;
    }
  }
  return memory;
}

}  // namespace accelvitals::rdma
