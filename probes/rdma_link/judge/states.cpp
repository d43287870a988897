#include "rdma_link/judge/states.hpp"

#include <net/if.h>

#include <tuple>

#include "base/format.hpp"
#include "rdma_link/reasons.hpp"

namespace accelvitals::rdma_link {
namespace {

using Links = std::vector<const Link*>;

template <class Predicate>
Links those(const Links& links, Predicate predicate) {
  Links chosen;
  std::ranges::copy_if(links, std::back_inserter(chosen), [&](const Link* link) { return predicate(*link); });
  return chosen;
}

Links like(const Link& one, const Links& links) {
  return those(links, [&](const Link& other) { return one.is_like(other); });
}

bool has_link(const Port& port) { return port.state == PortState::init || port.state == PortState::armed; }

/// How the node stands against `expect`, and which ports are to blame for a shortfall.
class PortCount {
 public:
  PortCount(const Roster& roster, const Expectation& expected) : expected_(expected) {
    Links all;
    for (const Link& link : roster.links) all.push_back(&link);
    const Links for_jobs = those(all, [](const Link& link) { return link.use == Use::jobs; });
    // On a small node, one of the ports that jobs use also carries the default route.
    counted_ = those(all, [&](const Link& link) {
      return link.use == Use::jobs ||
             (link.use == Use::management && (for_jobs.empty() || !like(link, for_jobs).empty()));
    });
    good_ = those(counted_, [&](const Link& link) { return link.port->is_active() && !is_slow(link); });
    good_count_ = good_.size() + roster.lent.size();
    blame(good_count_ + roster.gone.size());
  }

  [[nodiscard]] bool is_slow(const Link& link) const { return link.port->gbps && link.port->gbps < expected_.gbps; }
  [[nodiscard]] bool needs(const Link& link) const { return is_among(&link, blamed_); }
  [[nodiscard]] bool is_met() const { return good_count_ >= expected_.ports; }
  [[nodiscard]] std::size_t unexplained() const { return unexplained_; }
  [[nodiscard]] const Links& counted() const { return counted_; }
  /// "7 of 8 expected ports are active at 400 Gb/s or more"
  [[nodiscard]] std::string tally() const {
    return text("{} of {} expected ports {} active{}", good_count_, expected_.ports, good_count_ == 1 ? "is" : "are",
                expected_.gbps ? text(" at {:g} Gb/s or more", *expected_.gbps) : "");
  }

 private:
  /// Nothing says which ports are meant, so those that most resemble the good ones are taken to be.
  [[nodiscard]] auto resemblance(const Link& link) const {
    const Links good = like(link, good_);
    const bool is_in_like_place =
        std::ranges::any_of(good, [&](const Link* each) { return each->port->number == link.port->number; });
    return std::tuple{good.size(), like(link, counted_).size(), is_in_like_place, link.port->state != PortState::down,
                      link.port->physical != PhysicalState::disabled};
  }
  [[nodiscard]] bool could_be_meant(const Link& link) const {
    if (good_.empty() || !like(link, good_).empty()) return true;
    return !link.port->is_active() &&
           std::ranges::any_of(good_, [&](const Link* each) { return each->port->transport == link.port->transport; });
  }

  void blame(std::size_t accounted_for) {
    Links suspects;
    for (const Link* link : counted_) {
      if (is_among(link, good_)) continue;
      // Whatever the config says, a port that was in use and is down fails.
      if (!link->port->is_active() && link->was_seen_active()) {
        accounted_for += could_be_meant(*link) ? 1U : 0U;
      } else if (could_be_meant(*link) && (expected_.ports > 0 || link->serves_jobs())) {
        suspects.push_back(link);
      }
    }
    // A rate with no count is asked of all the ports of the node's main kind.
    const std::size_t wanted = expected_.ports > 0 ? expected_.ports : accounted_for + 1;
    while (accounted_for + blamed_.size() < wanted && !suspects.empty()) {
      const auto best =
          resemblance(**std::ranges::max_element(suspects, {}, [&](const Link* link) { return resemblance(*link); }));
      append(blamed_, those(suspects, [&](const Link& link) { return resemblance(link) == best; }));
      std::erase_if(suspects, [&](const Link* link) { return needs(*link); });
    }
    unexplained_ = expected_.ports - std::min(expected_.ports, accounted_for + blamed_.size());
  }

  Expectation expected_;
  Links counted_;
  Links good_;
  Links blamed_;
  std::size_t good_count_ = 0;
  std::size_t unexplained_ = 0;
};

struct Explanation {
  const Reason* reason;
  std::string why;
  std::string fix;
};

Explanation explain_unconfigured(const Link& link) {
  if (link.adapter->has_zero_guid()) {
    return {
        &reasons::port_not_configured, "its node GUID is zero, so the subnet manager passes it over",
        "On the host, run `ip link set PF vf N node_guid GUID port_guid GUID`, and bind the function's driver anew."};
  }
  const auto manager = link.facts->sm_lid.value_or(0);
  if (manager == 0 && link.port->state == PortState::init) {
    return {&reasons::no_subnet_manager, "its link is up, but no subnet manager has configured it",
            "Start or repair the fabric's subnet manager (OpenSM, UFM or a switch's own). `sminfo` shows whether one "
            "answers."};
  }
  return {&reasons::port_not_configured,
          text("its link is up, but the subnet manager at LID {} has not made it active", manager),
          "Look for this port's GUID in the subnet manager's log, and have it sweep the fabric again."};
}

Explanation explain_ethernet(const Link& link) {
  const Port& port = *link.port;
  const std::string interface = port.interfaces.empty() ? "" : port.interfaces.front();
  const auto flags = link.facts->interface.flags;
  if (flags && (*flags & IFF_UP) == 0)
    return {&reasons::port_down, text("{} is switched off", interface),
            text("Run `ip link set {} up`.", shell_word(interface))};
  // Here, mlx5 says Disabled for a lost carrier too.
  return {&reasons::port_down, text("{} has no carrier", interface.empty() ? "it" : interface),
          "Reseat or replace its cable and transceivers, and check that the switch port is up."};
}

Explanation explain(const Link& link) {
  const Port& port = *link.port;
  if (port.transport != Transport::infiniband) return explain_ethernet(link);
  if (has_link(port)) return explain_unconfigured(link);
  if (link.adapter->is_virtual_function) {
    return {&reasons::port_down, "the virtual function has no link",
            "Turn on virtualization in the subnet manager. On the host, give the function its GUIDs, and run `ip link "
            "set PF vf N state auto`."};
  }
  const std::string device = shell_word(port.device);
  if (port.physical == PhysicalState::disabled) {
    return {
        &reasons::port_down, "it is disabled",
        text("Check that a cable is in, and run `ibportstate -C {0} -P {1} -D 0 {1} enable`.", device, port.number)};
  }
  const bool is_training = port.physical == PhysicalState::training || port.physical == PhysicalState::recovery;
  return {&reasons::port_down, is_training ? "its link fails to train" : "it hears nothing from the switch",
          text("Reseat or replace its cable, and check the switch port. `mlxlink -d {}` says more.", device)};
}

Finding judge_inactive(const Link& link, const PortCount& count) {
  const auto [reason, why, fix] = explain(link);
  const bool is_needed = count.needs(link) || link.was_seen_active();
  if (!is_needed && (!has_link(*link.port) || link.adapter->is_virtual_function))
    return found(reasons::port_unused, link.key("state"), text("Not in use: {}, and it was never seen active.", why));
  const std::string retirement =
      link.was_seen_active() && !count.needs(link)
          ? text(" If it is out of use for good, run `accelvitals clear {}`.", shell_word(link.port->name()))
          : "";
  return found(*reason, link.key("state"),
               text("{} is {}: {}.", link.port->name(), has_link(*link.port) ? "not active" : "down", why),
               fix + retirement)
      .with("state", link.port->state_text)
      .with("phys_state", link.port->physical_text)
      .with("pci_address", link.adapter->pci_address)
      .with("needed_because", count.needs(link) ? count.tally() : "")
      .with("seen_active", link.was_seen_active() ? "yes" : "no")
      .as(is_needed ? Status::fail : Status::warn);
}

Findings judge_unreadable(const Link& link, const PortCount& count) {
  if (!count.needs(link) && !link.was_seen_active())
    return {found(reasons::port_unused, link.key("state"),
                  "Not in use: its state cannot be read, and it was never seen active.")};
  return {found(reasons::port_unreadable, link.key("state"),
                text("The driver does not tell the state of {}.", link.port->name()),
                "Look in `dmesg` for a fault of the adapter."),
          found(reasons::not_run, link.key("rate"), "Not checked, since the port's state cannot be read.")};
}

Finding judge_rate(const Link& link, const PortCount& count, const Expectation& expected) {
  const Key key = link.key("rate");
  if (link.port->transport == Transport::other && !count.needs(link))
    return found(reasons::not_supported, key, "This driver gives a fixed rate.");
  if (!link.port->gbps)
    return found(expected.gbps ? reasons::not_run : reasons::not_supported, key, "The rate cannot be read.");
  const double gbps = *link.port->gbps;
  const std::string fix =
      "Check that the cable and the switch port are rated for the full speed, and reseat the cable.";
  if (count.needs(link)) {
    return found(reasons::rate_low, key,
                 text("{} runs at {:g} Gb/s, and {:g} is expected.", key.device, gbps, expected.gbps.value_or(0)), fix)
        .with("needed_because", expected.ports > 0 ? count.tally() : "");
  }
  const Links peers = those(like(link, count.counted()), [](const Link& each) { return each.serves_jobs(); });
  const Links faster = those(peers, [&](const Link& each) { return each.port->gbps > gbps; });
  if (faster.size() >=
      std::max<std::size_t>(1, those(peers, [&](const Link& each) { return each.port->gbps == gbps; }).size())) {
    return found(reasons::rate_low, key,
                 text("{} runs at {:g} Gb/s, and {} like it at {:g}.", key.device, gbps, counted(faster.size(), "port"),
                      *faster.front()->port->gbps),
                 fix + " If it is slower by design, add it to probes.rdma_link.exclude.")
        .as(Status::warn);
  }
  return passed(key, text("{:g} Gb/s.", gbps));
}

Finding judge_gone(const AbsentPort& port) {
  const std::string& address = port.history->pci_address;
  Finding finding =
      found(reasons::port_down, {"state", port.history->name, port.identity},
            text("{} is gone{}, although this node has seen it active.", port.history->name,
                 address.empty() ? "" : " from " + address),
            text("Look in `dmesg`{} for why. If it was removed on purpose, run `accelvitals clear {}`.",
                 address.empty() ? "" : text(" and `lspci -k -s {}`", address), shell_word(port.history->name)));
  // A kernel driver that is not loaded explains it.
  finding.layer = Layer::device_nodes;
  finding.role = Role::symptom;
  return std::move(finding).as(Action::service_hardware);
}

std::optional<Finding> judge_count(const Roster& roster, const PortCount& count, const Expectation& expected) {
  if (count.unexplained() > 0) {
    Strings ports;
    for (const Link* link : count.counted()) {
      const Port& port = *link->port;
      ports.push_back(
          text("{} ({})", port.name(), port.is_active() ? text("{:g} Gb/s", port.gbps.value_or(0)) : "down"));
    }
    return found(reasons::ports_missing, {"ports"},
                 text("Only {}, and {} not on the node at all.", count.tally(),
                      count.unexplained() == 1 ? "1 is" : text("{} are", count.unexplained())),
                 "Compare `lspci -k` with a healthy node, and look in `dmesg` for an adapter that did not start.")
        .with("ports", list_in_prose(ports, 32));
  }
  if (roster.links.empty() && roster.gone.empty() && roster.lent.empty())
    return found(reasons::no_rdma, {"ports"}, "There is no RDMA device.");
  if (expected.ports > 0 && count.is_met()) return passed({"ports"}, count.tally() + ".");
  return std::nullopt;
}

}  // namespace

Findings judge_states(const Roster& roster, const Expectation& expected) {
  const PortCount count(roster, expected);
  Findings findings;
  for (const Link& link : roster.links) {
    if (link.use != Use::jobs && !count.needs(link)) {
      // A host can have hundreds of virtual functions, and one finding stands for them all.
      findings.push_back(ignored(
          link.use == Use::virtual_function ? Key{"state", "", "virtual functions"} : link.key("state"), link.use));
    } else if (link.port->state == PortState::unknown) {
      append(findings, judge_unreadable(link, count));
    } else if (!link.port->is_active()) {
      findings.push_back(judge_inactive(link, count));
    } else {
      findings.push_back(passed(link.key("state"), link.port->transport == Transport::other
                                                       ? "Present. This driver calls every port active."
                                                       : "Active."));
      findings.push_back(judge_rate(link, count, expected));
    }
  }
  for (const AbsentPort& port : roster.gone) findings.push_back(judge_gone(port));
  for (const AbsentPort& port : roster.lent)
    findings.push_back(found(reasons::not_assigned, {"state", port.history->name, port.identity},
                             "A pod or virtual machine has it now."));
  if (auto total = judge_count(roster, count, expected)) findings.push_back(std::move(*total));
  return findings;
}

}  // namespace accelvitals::rdma_link
