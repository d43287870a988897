// What the verdict must say, worked out from the true node and the operator's commands. It shares no code with it.
#pragma once

#include <set>

#include "report/report.hpp"
#include "tests/unit/verdict/true_node.hpp"

namespace accelvitals::simulation {

class Oracle {
 public:
  explicit Oracle(const TrueNode& node) : node_(&node) {}

  /// Something that shows only once. The probes are about to see it.
  void note_event(std::size_t card, const std::string& reason, const std::string& detail = "");
  /// A card's own fault is about to begin.
  void note_failure(std::size_t card);
  void note_drops(std::size_t port, std::uint64_t count);
  void note_reset(std::size_t card);
  void note_reboot(bool has_new_mainboard);
  /// All probes have run.
  void note_runs();

  void note_clear(const std::optional<std::string>& device, const std::string& reason);
  void note_forget(const std::string& device);
  void note_accept(const std::string& device, const std::string& reason, Instant until);

  /// In words; empty if the report is right.
  [[nodiscard]] std::string mistake_in(const Report& report) const;

 private:
  struct Fault {
    std::string device;  ///< Empty for the node.
    std::string reason;
    std::string detail{};
    bool is_certain = true;  ///< Else the verdict may rightly hold it, or not.

    [[nodiscard]] std::string name() const { return text("{} on {} {}", reason, device, detail); }
  };
  struct CardPast {
    std::vector<Fault> events{};
    bool had_all_links = false;
    bool was_link_seen_down = false;
    int sure_failures = 0;
    int possible_failures = 0;
    bool is_surely_recurring = false;
  };
  struct PortPast {
    bool is_expected = false;
    std::uint64_t drops = 0;
    Instant flapping_until{};
    int runs_until_cleared = 0;  ///< After a reboot, it takes two readings to know that the link is quiet.
  };

  [[nodiscard]] std::vector<Fault> faults() const;
  void add_faults_of_card(std::size_t slot, std::size_t id, std::vector<Fault>& all) const;
  [[nodiscard]] bool is_accepted(const Fault& fault) const;

  const TrueNode* node_;
  std::map<std::size_t, CardPast> cards_;
  std::array<PortPast, TrueNode::port_count> ports_{};
  std::array<std::optional<std::size_t>, TrueNode::slot_count> last_seen_{};  ///< The card of each slot.
  std::set<std::size_t> expected_slots_;
  std::map<std::string, Instant> accepted_;
};

}  // namespace accelvitals::simulation
