#include "kernel_log/ledger.hpp"

#include <array>

#include "base/format.hpp"
#include "base/strings.hpp"

namespace accelvitals::kernel_log {
namespace {

/// Release 0.1.0 wrote it without the last two fields of the head and of each entry.
constexpr std::string_view ledger_version = "1";

/// Bounded, so that no sum or difference of times overflows.
Instant instant_from(std::string_view field) {
  return Instant(Duration(std::clamp<std::int64_t>(parse_integer<std::int64_t>(field).value_or(0), 0, 1LL << 48U)));
}

bool is_same_sort(const Event& one, const Event& other) {
  return one.kind == other.kind && one.code == other.code && one.gravity == other.gravity &&
         one.address == other.address;
}

Gravity weight_of(const Entry& entry) { return entry.phase == Phase::over ? Gravity::harmless : entry.event.gravity; }

std::optional<Entry> decode_entry(std::string_view row) {
  Strings fields = split(row, '\t');
  std::array<std::int64_t, 8> numbers{};
  if (fields.size() == numbers.size() + 3) append(fields, {"0", "0"});
  if (fields.size() != numbers.size() + 5) return std::nullopt;
  const auto age = parse_integer<std::uint8_t>(fields[12]);
  if (!age || *age > static_cast<int>(Age::old_and_in_use)) return std::nullopt;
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
               fields[10],
               instant_from(fields[11]),
               static_cast<Age>(*age)};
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
  std::string state = text("{}\t{}\t{}\t{}\t{}\t{}", ledger_version, cursor, lost, boot,
                           read_at.time_since_epoch().count(), started.time_since_epoch().count());
  for (const Entry& entry : entries) {
    state += text("\n{}\t{}\t{}\t{}\t{}\t{}\t{}\t{:d}\t{}\t{}\t{}\t{}\t{}", static_cast<int>(entry.event.kind),
                  entry.event.code, static_cast<int>(entry.event.gravity), entry.count, static_cast<int>(entry.phase),
                  entry.logged.count(), entry.settled.time_since_epoch().count(), entry.is_virtual, entry.event.address,
                  entry.name, entry.line, entry.dated.time_since_epoch().count(), static_cast<int>(entry.age));
  }
  return state;
}

Ledger Ledger::decode(std::string_view state) {
  Strings head = split(before(state, "\n"), '\t');
  if (head.size() == 4) append(head, {"0", "0"});
  if (head.size() != 6 || head[0] != ledger_version) return {};
  Ledger ledger{head[3],
                parse_integer<std::uint64_t>(head[1]).value_or(0),
                parse_integer<std::uint64_t>(head[2]).value_or(0),
                {},
                instant_from(head[4]),
                instant_from(head[5])};
  for (const auto& row : split(after(state, "\n"), '\n')) {
    if (row.empty()) continue;
    auto entry = decode_entry(row);
    if (!entry) return {};
    ledger.entries.push_back(std::move(*entry));
  }
  return ledger;
}

}  // namespace accelvitals::kernel_log
