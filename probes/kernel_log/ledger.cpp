#include "kernel_log/ledger.hpp"

#include <array>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace accelvitals::kernel_log {
namespace {

constexpr std::string_view ledger_version = "1";

bool is_same_sort(const Event& one, const Event& other) {
  return one.kind == other.kind && one.code == other.code && one.gravity == other.gravity &&
         one.address == other.address;
}

Gravity weight_of(const Entry& entry) { return entry.phase == Phase::over ? Gravity::harmless : entry.event.gravity; }

std::optional<Entry> decode_entry(std::string_view row) {
  const Strings fields = split(row, '\t');
  std::array<std::int64_t, 8> numbers{};
  if (fields.size() != numbers.size() + 3) return std::nullopt;
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const auto number = parse_integer<std::int64_t>(fields[index]);
    if (!number || *number < 0) return std::nullopt;
    numbers.at(index) = *number;
  }
  const auto [kind, code, gravity, count, phase, logged, settled, is_virtual] = numbers;
  if (kind >= static_cast<int>(Kind::driver_loaded) || gravity > static_cast<int>(Gravity::service) ||
      phase > static_cast<int>(Phase::over)) {
    return std::nullopt;
  }
  return Entry{{static_cast<Kind>(kind), fields[8], static_cast<int>(code), static_cast<Gravity>(gravity)},
               static_cast<std::uint64_t>(count),
               static_cast<Phase>(phase),
               std::chrono::seconds(logged),
               Instant(Duration(settled)),
               fields[9],
               is_virtual != 0,
               fields[10]};
}

}  // namespace

void Ledger::record(Entry fault) {
  auto known = std::ranges::find_if(entries, [&](const Entry& each) { return is_same_sort(each.event, fault.event); });
  fault.count = 1;
  if (known != entries.end()) {
    fault.count += known->count;
    if (fault.name.empty()) fault.name = known->name;
    if (known->phase == Phase::open) {
      *known = std::move(fault);
      return;
    }
    entries.erase(known);
  }
  entries.push_back(std::move(fault));
  if (entries.size() > entry_limit) entries.erase(std::ranges::min_element(entries, {}, weight_of));
}

std::string Ledger::encode() const {
  std::string state = text("{}\t{}\t{}\t{}", ledger_version, cursor, lost, boot);
  for (const Entry& entry : entries) {
    state +=
        text("\n{}\t{}\t{}\t{}\t{}\t{}\t{}\t{:d}\t{}\t{}\t{}", static_cast<int>(entry.event.kind), entry.event.code,
             static_cast<int>(entry.event.gravity), entry.count, static_cast<int>(entry.phase), entry.logged.count(),
             entry.settled.time_since_epoch().count(), entry.is_virtual, entry.event.address, entry.name, entry.line);
  }
  return state;
}

Ledger Ledger::decode(std::string_view state) {
  const Strings head = split(before(state, "\n"), '\t');
  if (head.size() != 4 || head[0] != ledger_version) return {};
  Ledger ledger{head[3],
                parse_integer<std::uint64_t>(head[1]).value_or(0),
                parse_integer<std::uint64_t>(head[2]).value_or(0),
                {}};
  for (const auto& row : split(after(state, "\n"), '\n')) {
    if (row.empty()) continue;
    auto entry = decode_entry(row);
    if (!entry) return {};
    ledger.entries.push_back(std::move(*entry));
  }
  return ledger;
}

}  // namespace accelvitals::kernel_log
