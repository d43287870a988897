#include "tests/unit/verdict/scenario.hpp"

#include <random>

#include "tests/unit/verdict/oracle.hpp"
#include "tests/unit/verdict/simulated_daemon.hpp"

namespace accelvitals::simulation {
namespace {

using namespace std::chrono_literals;

constexpr int steps_in_scenario = 12;

class Scenario {
 public:
  Scenario(std::uint32_t seed, Bug bug) : random_(seed), bug_(bug) {}

  std::string play() && {
    run_probes();
    for (int step = 0; step < steps_in_scenario; ++step) {
      node_.at += 2min;
      daemon_.publish();
      act();
      run_probes();
      if (const std::string mistake = oracle_.mistake_in(daemon_.verdict.report(node_.moment())); !mistake.empty())
        return text("{}, after: {}", mistake, join(steps_));
    }
    return "";
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  /// One slot and one port get most of the trouble, so that their faults and commands meet.
  std::size_t favourite(std::size_t limit) { return below(4) == 0 ? below(limit) : 0; }
  void tell(std::string_view step, const std::string& of = "") { steps_.push_back(text("{} {}", step, of)); }

  void run_probes() {
    daemon_.finish_runs();
    daemon_.start_runs(below(6));
    daemon_.finish_runs();
    for (TrueCard& card : node_.cards) card.miscomputes_now = false;
    if (!daemon_.verdict.paused()) oracle_.note_runs();
  }

  void act() {
    const std::size_t choice = below(20);
    if (choice < 7) return break_something();
    if (choice < 14) return give_command();
    if (choice < 16) return change_something();
    if (choice < 18) return reboot();
    tell("restart");
    daemon_.is_disk_full = below(2) == 0;
    daemon_.restart(below(3) == 0);
  }

  /// Only the kernel's log is read in a pause, so any other change ends it.
  void resume() {
    if (!daemon_.verdict.paused()) return;
    tell("resume");
    daemon_.verdict.resume(node_.at);
    run_probes();
  }

  void break_something() {
    const std::size_t choice = below(13);
    if (choice > 3) resume();
    if (choice > 10) return break_port(favourite(TrueNode::port_count));
    const std::size_t slot = favourite(TrueNode::slot_count);
    const auto id = node_.slots.at(slot);
    if (!id || node_.cards[*id].is_lost) return;
    TrueCard& card = node_.cards[*id];
    const std::string address = TrueNode::address_of(slot);
    const bool is_peer_lost = card.asks_for_reboot;
    if (choice <= 3) {
      if (!is_peer_lost) log_xid(slot, *id, std::array{74, 74, 48, 136}.at(choice));
    } else if (choice <= 5) {
      if (!card.has_job) miscompute(*id, address);
    } else if (choice == 6) {
      lose_gpu(slot, *id);
    } else if (choice == 7) {
      tell("fatal PCIe error", address);
      oracle_.note_failure(*id);
      oracle_.note_event(*id, "aer_fatal");
      ++card.fatal_pcie_errors;
    } else if (choice != 10 || !(card.uses_mig || is_peer_lost)) {
      const auto [step, fault] = std::array{
          std::pair{"ECC error", &TrueCard::has_ecc_error}, std::pair{"failed remap", &TrueCard::has_failed_remap},
          std::pair{
              "link down",
              &TrueCard::lacks_link}}.at(choice - 8);
      if (card.*fault) return;
      tell(step, address);
      oracle_.note_failure(*id);
      card.*fault = true;
    }
  }

  void log_xid(std::size_t slot, std::size_t id, int code) {
    tell(text("Xid {}", code), TrueNode::address_of(slot));
    oracle_.note_failure(id);
    oracle_.note_event(id, "xid_fatal", std::to_string(code));
    node_.log_xid(slot, code, "NVLink: fatal error detected on link 3");
  }

  void miscompute(std::size_t id, const std::string& address) {
    oracle_.note_failure(id);
    oracle_.note_event(id, "wrong_result");
    node_.cards[id].miscomputes_now = true;
    if (below(2) == 0) return tell("wrong result", address);
    tell("wrong result and crash", address);
    daemon_.start_runs(0);
    daemon_.begin_reporting();
    node_.cards[id].miscomputes_now = false;
    daemon_.restart(false);
  }

  void lose_gpu(std::size_t slot, std::size_t id) {
    tell("off the bus", TrueNode::address_of(slot));
    oracle_.note_failure(id);
    node_.cards[id].is_lost = true;
    node_.log_xid(slot, 79, "GPU has fallen off the bus.");
    for (std::size_t each = 0; each < node_.slots.size(); ++each) {
      const auto other = node_.slots.at(each);
      if (!other) continue;
      node_.log_xid(each, 154, "GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)");
      node_.cards[*other].asks_for_reboot = true;
      oracle_.note_event(*other, "xid_fatal", "154");
    }
  }

  void break_port(std::size_t index) {
    TruePort& port = node_.ports.at(index);
    if (!port.is_up) return;
    port.is_up = below(3) == 0;
    tell(port.is_up ? "flaps" : "down", TrueNode::port_name(index));
    const std::uint64_t drops = port.is_up ? 3 : 1;
    port.drops += drops;
    oracle_.note_drops(index, drops);
  }

  void change_something() {
    resume();
    const std::size_t slot = favourite(TrueNode::slot_count);
    const auto id = node_.slots.at(slot);
    const std::size_t choice = below(5);
    if (choice == 0 || !id || node_.cards[*id].is_lost) {
      tell("new cables");
      for (TruePort& port : node_.ports) port.is_up = true;
      return;
    }
    TrueCard& card = node_.cards[*id];
    tell(std::array{"", "job", "MIG", "reset", "reset"}.at(choice), TrueNode::address_of(slot));
    if (choice == 1) card.has_job = !card.has_job;
    if (choice == 2) card.uses_mig = !card.uses_mig;
    if (choice < 3) return;
    card.has_ecc_error = card.lacks_link = false;
    oracle_.note_reset(*id);
  }

  void give_command() {
    if (below(3) == 0) daemon_.start_runs(0);  // they were given what the command takes away
    const std::size_t choice = below(9);
    const std::string device = below(4) == 0 ? TrueNode::port_name(favourite(TrueNode::port_count))
                                             : TrueNode::address_of(favourite(TrueNode::slot_count));
    const auto problems = daemon_.verdict.problems();
    const Finding problem = problems.empty() ? Finding() : Finding(problems[below(problems.size())]);
    if (choice < 2) {
      clear(device, "");
    } else if (choice < 4) {
      if (!problems.empty()) clear(problem.key.device, problem.reason);
    } else if (choice == 4) {
      clear(std::nullopt, "");
    } else if (choice == 5) {
      resume();
      tell("forget", device);
      daemon_.verdict.forget(device);
      oracle_.note_forget(device);
    } else if (choice == 8) {
      tell("pause");
      daemon_.verdict.pause(2h, node_.moment());
    } else if (!problems.empty()) {
      accept(problem, problems);
    }
    daemon_.publish();
  }

  void accept(const Finding& problem, const std::vector<ReportedFinding>& problems) {
    if (below(5) == 0) {
      tell("revoke " + problem.reason, problem.key.device);
      daemon_.verdict.revoke(problem.key.device, problem.reason);
      return oracle_.note_accept(problem.key.device, problem.reason, {});
    }
    tell("accept " + problem.reason, problem.key.device);
    const WallTime wall = node_.moment().wall;
    daemon_.verdict.accept({problem.key.device, problem.reason, wall + 7min, "", wall}, problems);
    oracle_.note_accept(problem.key.device, problem.reason, node_.at + 7min);
  }

  void clear(const std::optional<std::string>& device, const std::string& reason) {
    tell("clear " + reason, device.value_or(""));
    Verdict& verdict = daemon_.verdict;
    verdict.clear({}, device, reason);
    oracle_.note_clear(device, reason);
    if (device && bug_ == Bug::clear_retires_the_device) verdict.forget(*device);
    if (!device && bug_ == Bug::bare_clear_ends_what_needs_repair) verdict.clear({}, TrueNode::address_of(0), "");
    if (device && bug_ == Bug::clear_starts_the_count_again) {
      SavedVerdict saved = verdict.saved();
      saved.failures.erase(*device);
      daemon_.start_from(std::move(saved));
    }
  }

  void reboot() {
    const std::size_t choice = below(9);
    auto& slot = node_.slots.at(favourite(TrueNode::slot_count));
    tell(std::array{"new mainboard", "new card", "card out", "card back", "cards swapped", "clock back", "", "", ""}.at(
             choice),
         "and reboot");
    node_.mainboard += choice == 0 ? 1 : 0;
    if (choice == 1) {
      slot = node_.cards.size();
      node_.cards.emplace_back();
    }
    if (choice == 2) slot.reset();
    if (const std::size_t id = below(node_.cards.size()); choice == 3 && !is_among(id, node_.slots)) slot = id;
    if (choice == 4) std::swap(node_.slots[0], node_.slots[1]);
    node_.clock_error = choice == 5 ? -Duration(std::chrono::years(1)) : Duration(0);
    node_.reboot();
    oracle_.note_reboot(choice == 0);
    daemon_.restart(below(6) == 0);
    if (choice == 0 && bug_ == Bug::new_mainboard_drops_the_holds) daemon_.start_from({});
  }

  std::mt19937 random_;
  Bug bug_;
  TrueNode node_;
  Oracle oracle_{node_};
  SimulatedDaemon daemon_{node_};
  Strings steps_;
};

}  // namespace

std::string play_scenario(std::uint32_t seed, Bug bug) { return Scenario(seed, bug).play(); }

}  // namespace accelvitals::simulation
