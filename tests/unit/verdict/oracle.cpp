#include "tests/unit/verdict/oracle.hpp"

namespace accelvitals::simulation {

void Oracle::note_event(std::size_t card, const std::string& reason, const std::string& detail) {
  cards_[card].events.push_back({"", reason, detail});
}

void Oracle::note_failure(std::size_t card) {
  CardPast& past = cards_[card];
  ++past.possible_failures;
  const std::string device = TrueNode::address_of(node_->slots[0] == card ? 0 : 1);
  // A link that is down may lead to the GPU that is missing.
  const bool was_sound = std::ranges::none_of(faults(), [&](const Fault& fault) {
    return (fault.device == device || fault.device.empty()) && fault.reason != "recurring_fault";
  });
  const bool may_be_accepted =
      std::ranges::any_of(accepted_, [&](const auto& each) { return each.second > node_->at; });
  if (!was_sound || may_be_accepted || node_->clock_error != Duration(0)) return;
  past.is_surely_recurring |= ++past.sure_failures >= 3;
}

void Oracle::note_drops(std::size_t port, std::uint64_t count) {
  PortPast& past = ports_.at(port);
  past.drops += count;
  if (count >= 3) past.flapping_until = node_->at + std::chrono::minutes(59);
}

void Oracle::note_reset(std::size_t card) {
  for (Fault& event : cards_[card].events) event.is_certain &= event.reason != "xid_fatal";
}

void Oracle::note_reboot(bool has_new_mainboard) {
  for (auto& [id, past] : cards_) {
    std::erase_if(past.events, [](const Fault& event) { return event.reason != "wrong_result"; });
    past.was_link_seen_down = false;
    if (node_->clock_error != Duration(0)) past.sure_failures = 0;
    // If an operator has cleared it, the verdict cannot know it again in another slot.
    if (node_->cards[id].has_failed_remap) ++past.possible_failures;
  }
  for (PortPast& port : ports_) {
    const bool has_flapped = port.drops >= 3 || port.runs_until_cleared > 0;
    port = {.is_expected = port.is_expected && !has_new_mainboard, .runs_until_cleared = has_flapped ? 2 : 0};
  }
  if (!has_new_mainboard) return;
  last_seen_ = {};
  expected_slots_.clear();
}

void Oracle::note_runs() {
  std::set<std::size_t> working;
  for (std::size_t slot = 0; slot < last_seen_.size(); ++slot) {
    const auto id = node_->slots.at(slot);
    if (!id) continue;
    const TrueCard& card = node_->cards[*id];
    CardPast& past = cards_[*id];
    if (last_seen_.at(slot) != id) past.had_all_links = false;
    std::ranges::replace(last_seen_, id, std::optional<std::size_t>());
    last_seen_.at(slot) = id;
    if (card.is_lost) continue;
    working.insert(slot);
    past.had_all_links |= !card.lacks_link;
    past.was_link_seen_down = card.lacks_link && past.had_all_links && (past.was_link_seen_down || !card.uses_mig);
  }
  if (working.size() >= expected_slots_.size()) expected_slots_ = working;
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    ports_.at(port).is_expected |= node_->ports.at(port).is_up;
    if (ports_.at(port).runs_until_cleared > 0) --ports_.at(port).runs_until_cleared;
  }
}

void Oracle::note_clear(const std::optional<std::string>& device, const std::string& reason) {
  const auto names = [&](const std::string& its_device, const std::string& its_reason) {
    if (!reason.empty() && reason != its_reason) return false;
    return device ? *device == its_device : its_reason != "wrong_result" && its_reason != "recurring_fault";
  };
  for (std::size_t slot = 0; slot < last_seen_.size(); ++slot) {
    const auto id = last_seen_.at(slot);
    if (!id) continue;
    CardPast& past = cards_[*id];
    const std::string address = TrueNode::address_of(slot);
    std::erase_if(past.events, [&](const Fault& event) { return names(address, event.reason); });
    past.is_surely_recurring &= !names(address, "recurring_fault");
    past.was_link_seen_down &= !names(address, "nvlink_down");
  }
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    PortPast& past = ports_.at(port);
    if (!names(TrueNode::port_name(port), "link_flapping")) continue;
    if (past.flapping_until > node_->at && node_->ports.at(port).is_up) past.drops = 0;
    past.flapping_until = {};
  }
}

void Oracle::note_forget(const std::string& device) {
  for (std::size_t slot = 0; slot < last_seen_.size(); ++slot) {
    if (device != TrueNode::address_of(slot)) continue;
    if (const auto id = node_->slots.at(slot); !id || node_->cards[*id].is_lost) expected_slots_.erase(slot);
    if (const auto id = last_seen_.at(slot)) cards_[*id].had_all_links = cards_[*id].was_link_seen_down = false;
    if (!node_->slots.at(slot)) last_seen_.at(slot).reset();
  }
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    if (device == TrueNode::port_name(port) && !node_->ports.at(port).is_up) ports_.at(port).is_expected = false;
  }
}

void Oracle::note_accept(const std::string& device, const std::string& reason, Instant until) {
  for (const Fault& fault : faults()) {
    if (fault.device == device && fault.reason == reason) accepted_[fault.name()] = until;
  }
}

bool Oracle::is_accepted(const Fault& fault) const {
  const auto accepted = accepted_.find(fault.name());
  return accepted != accepted_.end() && node_->at < accepted->second;
}

void Oracle::add_faults_of_card(std::size_t slot, std::size_t id, std::vector<Fault>& all) const {
  const TrueCard& card = node_->cards[id];
  const CardPast past = cards_.contains(id) ? cards_.at(id) : CardPast();
  const bool is_usable = node_->slots.at(slot) == id && !card.is_lost;
  const auto add = [&](bool exists, const std::string& reason, bool is_certain = true, const std::string& detail = "") {
    if (exists) all.push_back({TrueNode::address_of(slot), reason, detail, is_certain && is_usable});
  };
  for (const Fault& event : past.events) add(true, event.reason, event.is_certain, event.detail);
  add(card.has_failed_remap, "row_remap_failed");
  add(card.has_ecc_error, "ecc_uncorrectable");
  add(card.asks_for_reboot, "gpu_needs_reboot");
  add(card.lacks_link, "nvlink_down", past.was_link_seen_down);
  add(past.possible_failures >= 3, "recurring_fault", past.is_surely_recurring);
  if (card.is_lost) all.push_back({TrueNode::address_of(slot), "gpu_off_bus"});
}

std::vector<Oracle::Fault> Oracle::faults() const {
  std::vector<Fault> all;
  const auto present =
      static_cast<std::size_t>(std::ranges::count(node_->slots, true, &std::optional<std::size_t>::has_value));
  for (std::size_t slot = 0; slot < last_seen_.size(); ++slot) {
    if (const auto id = last_seen_.at(slot)) add_faults_of_card(slot, *id, all);
    if (present < expected_slots_.size() && expected_slots_.contains(slot) && !node_->slots.at(slot))
      all.push_back({"", "gpu_missing", TrueNode::address_of(slot)});
  }
  for (std::size_t port = 0; port < ports_.size(); ++port) {
    const PortPast& past = ports_.at(port);
    const bool is_up = node_->ports.at(port).is_up;
    if (past.is_expected && !is_up) all.push_back({TrueNode::port_name(port), "port_down"});
    if (past.drops >= 3 || past.runs_until_cleared > 0)
      all.push_back({TrueNode::port_name(port), "link_flapping", "", is_up && past.flapping_until > node_->at});
  }
  return all;
}

std::string Oracle::mistake_in(const Report& report) const {
  const std::vector<Fault> all = faults();
  const auto findings = report.all_findings();
  const auto fails = [&](const Fault& fault) {
    return std::ranges::any_of(findings, [&](const Finding* each) {
      return each->status == Status::fail && each->key.device == fault.device && each->reason == fault.reason;
    });
  };
  for (const Fault& fault : all) {
    if (fault.is_certain && !is_accepted(fault) && !fails(fault)) return "missed " + fault.name();
  }
  // What a pause serves may have been mended meanwhile.
  if (report.is_paused) return "";
  for (const Finding* finding : findings) {
    const auto is_true = [&](const Fault& fault) {
      return fault.device == finding->key.device && fault.reason == finding->reason;
    };
    if (finding->status > Status::warn && std::ranges::none_of(all, is_true))
      return text("made up {} on {}", finding->reason, finding->key.device);
  }
  return "";
}

}  // namespace accelvitals::simulation
