#include "rdma/device_test.hpp"

#include "base/format.hpp"
#include "model/rdma/selection.hpp"
#include "rdma/loopback/cm_loopback.hpp"
#include "rdma/loopback/endpoint.hpp"
#include "rdma/loopback/qp_loopback.hpp"
#include "rdma/memlock.hpp"
#include "rdma/reasons.hpp"
#include "rdma/stack/device_nodes.hpp"
#include "rdma/stack/libraries.hpp"
#include "rdma/stack/providers.hpp"
#include "support/rdma/adapter.hpp"
#include "support/rdma/network.hpp"

namespace accelvitals::rdma {
namespace {

/// Less than any job registers, and more than the limits that leave no job a chance.
constexpr std::size_t trial_registration_bytes = 1 << 20;

Finding short_of_resources(const Key& key, const Fault& fault) {
  return found(reasons::not_run, key, text("Not tested, since the host is short of resources: {}.", fault.what()));
}

/// Runs within the node's root.
class DeviceTest {
 public:
  DeviceTest(const Run& run, Part part, std::optional<std::uint64_t> memlock)
      : run_(run),
        part_(std::move(part)),
        adapter_(read_adapter(files_, std::string(before(part_.targets.front(), "/")))),
        kind_(part_.ceiling == Status::fail ? StepKind::vendor : StepKind::advisory),
        memlock_(memlock) {}

  void run() {
    const bool is_open = open();
    const auto addresses = own_addresses();
    for (const Port& port : adapter_.ports) {
      if (!is_among(port.name(), part_.targets)) continue;
      if (is_open) {
        test(port, choose_paths(files_, port, addresses));
      } else {
        run_.report(not_looped_back(port));
      }
    }
  }

 private:
  void report(Finding finding) const {
    // A cable that was pulled, or a device that was removed, since the test began explains any failure.
    const bool went_wrong = finding.is_problem() || finding.is(reasons::loopback_inconclusive);
    if (went_wrong && !finding.key.device.empty() && went_away(finding.key.device))
      finding = found(reasons::port_inactive, finding.key, "It went down or away during the test.");
    run_.report(capped(std::move(finding), part_.ceiling));
  }

  [[nodiscard]] bool went_away(const std::string& name) const {
    // A removal takes the uverbs entry first, and the rest may wait until this process lets go.
    if (verbs_entry_of(files_, adapter_.name).empty()) return true;
    return std::ranges::none_of(read_adapter(files_, adapter_.name).ports, [&](const Port& port) {
      return name == adapter_.name || (name == port.name() && port.is_active());
    });
  }

  [[nodiscard]] Loader loader() const {
    return {NodeFiles(files_.root(), std::make_shared<MountGuard>(files_.root())),
            run_.job_variable("LD_LIBRARY_PATH").value_or("")};
  }

  /// Some drivers charge their queues against the limit too.
  [[nodiscard]] bool is_memlock(const Fault& fault) const {
    const bool pins_memory =
        fault.call == "ibv_reg_mr" || fault.call == "ibv_create_cq" || fault.call.ends_with("_create_qp");
    return memlock_ && pins_memory && (fault.error == ENOMEM || fault.error == EPERM) &&
           *memlock_ < 4 * trial_registration_bytes;
  }

  [[nodiscard]] std::string how_to_recover() const {
    return text(
        "Look in `dmesg` for {} at this time. If the fault lasts, drain the node and reboot it; if it comes back, "
        "replace the adapter.",
        adapter_.pci_address.empty() ? adapter_.name : adapter_.pci_address);
  }

  bool open() {
    const Key key{"open", adapter_.name};
    try {
      verbs_.emplace(run_, part_.verbs_library, key, kind_);
      const DeviceList list(*verbs_);
      ibv_device* device = list.find(adapter_.name);
      if (device == nullptr) {
        report(explain_unlisted(run_, loader(), part_.verbs_library, adapter_, list.printed()));
        return false;
      }
      if (const VerbsNode node = read_verbs_node(run_, files_, adapter_.name); node.open_error != 0)
        throw Fault("opening its node", node.open_error);
      context_ = verbs_->open(device);
      domain_ = verbs_->make_domain(context_.get());
      std::vector<std::byte> memory(trial_registration_bytes);
      const auto region = verbs_->make_region(domain_.get(), memory.data(), memory.size());
      const auto completions = verbs_->make_completion_queue(context_.get());
      report(passed(key, "It opens and registers memory.")
                 .with("pci_address", adapter_.pci_address)
                 .with("firmware", adapter_.firmware));
      return true;
    } catch (const LoadError& error) {
      report(unloadable_verbs(files_, part_.verbs_library, error.what()));
    } catch (const Fault& fault) {
      if (is_memlock(fault)) {
        report(memlock_exceeded(run_, *memlock_, fault.what()));
      } else if (fault.is_shortage()) {
        report(short_of_resources(key, fault));
      } else {
        report(found(reasons::verbs_failed, key, text("{} cannot be used: {}.", adapter_.name, fault.what()),
                     how_to_recover()));
      }
    }
    return false;
  }

  [[nodiscard]] Finding judge(const Fault& fault, const Key& key, const Port& port, const LocalAddress& own) const {
    const std::string failure = text("{} cannot send to itself{}: {}.", port.name(),
                                     key.check == "cm_loopback" ? " through rdma_cm" : "", fault.what());
    const auto inconclusive = [&](const std::string& why) {
      return found(reasons::loopback_inconclusive, key, text("No verdict, since {}.", why))
          .with("failure", fault.what());
    };
    if (is_memlock(fault)) return memlock_exceeded(run_, *memlock_, fault.what());
    if (fault.is_shortage()) return short_of_resources(key, fault);
    if (fault.kind == Fault::Kind::wrong_bytes)
      return found(reasons::loopback_corrupt, key, failure,
                   text("Drain the node. Test its memory, and have the adapter and its slot checked. Then run "
                        "`accelvitals clear {}`.",
                        shell_word(port.device)));
    if (fault.kind == Fault::Kind::other_port) return inconclusive(fault.what());
    if (fault.error == EOPNOTSUPP && fault.call.ends_with("_create_qp"))
      return found(reasons::not_supported, key, "The device has no reliable connections.");
    if (!own.interface.empty()) {
      if (const auto vrf = vrf_of(own.interface); !vrf.empty())
        return inconclusive(text("{} is in VRF {}, where many kernels cannot loop back", own.interface, vrf));
      if (own.address.is_link_local()) return inconclusive("the port has only a link-local address");
      if (fault.error == EADDRNOTAVAIL)
        return found(reasons::no_address, key, text("{} is not ready for use.", own.address.str()));
    }
    if (port.transport == Transport::infiniband &&
        (fault.kind == Fault::Kind::no_route || fault.call == "rdma_resolve_route"))
      return found(reasons::path_unresolved, key, failure, "Check the subnet manager with `sminfo` and `saquery -c`.");
    if (own.interface.empty() || port.transport == Transport::infiniband)
      return found(reasons::loopback_failed, key, failure, how_to_recover());
    return found(reasons::loopback_failed, key, failure,
                 text("Check that `ip route get {}` says local, and that no firewall rule drops it. {}",
                      own.address.str(), how_to_recover()));
  }

  template <class Loopback>
  void attempt(const Key& key, const Port& port, const LocalAddress& own, const Pairs& evidence, Loopback loopback) {
    verbs_->library.work_on(key);
    Finding finding;
    try {
      const std::chrono::duration<double> round_trip = loopback();
      finding = passed(key, text("{} bytes went each way and arrived intact.", Endpoint::message_bytes))
                    .with("round_trip", text("{:.0f} µs", round_trip.count() * 1e6));
      Pairs labels = labels_of(port);
      labels.emplace_back("check", key.check);
      run_.measure(
          {"rdma_loopback_seconds", "Round trip of a message from a port to itself.", round_trip.count(), labels});
    } catch (const Fault& fault) {
      finding = judge(fault, key, port, own);
    }
    append(finding.evidence, evidence);
    report(std::move(finding));
  }

  void test(const Port& port, const Paths& paths) {
    if (const auto* path = std::get_if<QueuePairPath>(&paths.queue_pair)) {
      const Pairs evidence{{"gid", path->gid.address.str()},
                           {"gid_index", std::to_string(path->gid.index)},
                           {"pkey_index", std::to_string(path->pkey_index)}};
      const LocalAddress own{path->gid.address, port.transport == Transport::roce ? path->gid.interface : ""};
      attempt({"qp_loopback", port.name()}, port, own, evidence, [&] {
        const unsigned mtu = 128U << query_port(*verbs_, context_.get(), port).active_mtu;
        run_.measure({"rdma_mtu_bytes", "The port's active RDMA MTU.", static_cast<double>(mtu), labels_of(port)});
        return qp_loopback(*verbs_, domain_.get(), port, *path);
      });
    } else {
      report(std::get<Finding>(paths.queue_pair));
    }

    const Key key{"cm_loopback", port.name()};
    const auto* own = std::get_if<LocalAddress>(&paths.cm);
    if (own == nullptr) return report(std::get<Finding>(paths.cm));
    if (auto gap = prepare_manager(key)) {
      // A link-local address comes by itself, and is no sign that anything connects by address.
      return report(
          own->address.is_link_local()
              ? found(reasons::no_address, key, "The port has only a link-local address.").with("rdma_cm", gap->message)
              : *gap);
    }
    attempt(key, port, *own, {{"address", own->address.str()}, {"interface", own->interface}},
            [&] { return CmLoopback(*verbs_, *manager_, port, *own).run(); });
  }

  /// Loads librdmacm, or gives the first gap on the way to it.
  std::optional<Finding> prepare_manager(const Key& key) {
    if (adapter_.has_zero_guid()) {
      return found(reasons::node_guid_zero, key,
                   text("The node GUID of {} is zero, so rdma_cm cannot use it.", adapter_.name),
                   "On the host, run `ip link set PF vf N mac ADDRESS` (on InfiniBand, `node_guid GUID`), and bind the "
                   "function's driver anew.");
    }
    if (auto gap = judge_cm_node(run_, files_, key)) return gap;
    if (part_.cm_library.empty()) return without_cm_library(loader(), key, "");
    try {
      manager_.emplace(run_, part_.cm_library, key, kind_);
    } catch (const LoadError& error) {
      return without_cm_library(loader(), key, error.what());
    }
    return std::nullopt;
  }

  Run run_;
  Part part_;
  NodeFiles files_;
  Adapter adapter_;
  StepKind kind_;
  std::optional<std::uint64_t> memlock_;
  std::optional<Verbs> verbs_;
  std::optional<ConnectionManager> manager_;
  Owned<ibv_context> context_;
  Owned<ibv_pd> domain_;
};

}  // namespace

Findings not_looped_back(const Port& port) {
  Findings findings;
  for (const char* check : {"qp_loopback", "cm_loopback"}) {
    findings.push_back(found(port.is_active() ? reasons::not_run : reasons::port_inactive, {check, port.name()},
                             "Not tested, since the device cannot be used."));
  }
  return findings;
}

void test_device(const Run& run, const Part& part) {
  const auto memlock = own_memlock_limit();  // while this process's own /proc is in reach
  if (const auto refusal = enter_root(NodeFiles(run.root()))) return run.report(finding_for(*refusal, {"open"}));
  DeviceTest(run, part, memlock).run();
}

}  // namespace accelvitals::rdma
