#include "kernel_log/adapters.hpp"

#include "model/rdma/selection.hpp"
#include "support/rdma/adapter.hpp"

namespace accelvitals::kernel_log {
namespace {

/// The node's RDMA devices, as each of the two RDMA probes selects them.
class AdapterSurvey {
 public:
  AdapterSurvey(const Run& run, const NodeFiles& files) : files_(&files) {
    const rdma::Inventory inventory = rdma::read_inventory(files);
    adapters_ = inventory.adapters;
    for (const char* probe : {"rdma.", "rdma_link."})
      selections_.emplace_back(inventory, rdma::PortFilter::of(run, probe));
  }

  [[nodiscard]] AdapterUse use_of(const Entry& entry) const {
    const std::string& address = entry.event.address;
    const std::string folder = "/sys/bus/pci/devices/" + address;
    const bool is_gone = !files_->exists(folder) && !files_->list("/sys/bus/pci/devices").empty();
    if (entry.is_virtual) return is_gone ? AdapterUse::removed : AdapterUse::left_alone;
    // It went before it could be looked at, or this is its guest. A card that is lost takes its first function along.
    if (is_gone && !address.ends_with(":00.0")) return AdapterUse::left_alone;

    const auto adapter = std::ranges::find(adapters_, address, &rdma::Adapter::pci_address);
    if (adapter != adapters_.end()) return use_of(*adapter);
    Strings names{address, entry.name, entry.name.empty() ? "" : entry.name + "/1"};
    append(names, files_->list(folder + "/net"));
    // A fatal error takes its names away, and then `include` cannot be held against it.
    const bool has_its_names = !files_->list(folder + "/infiniband").empty();
    const bool is_left_out = std::ranges::any_of(selections_, [&](const rdma::Selection& selection) {
      return has_its_names ? selection.excludes(names) : selection.excludes_by_name(names);
    });
    return is_left_out ? AdapterUse::left_alone : AdapterUse::unknown;
  }

 private:
  [[nodiscard]] AdapterUse use_of(const rdma::Adapter& adapter) const {
    // On a node that has nothing else, jobs use the management NIC.
    const bool has_rails = std::ranges::any_of(adapters_, [&](const rdma::Adapter& other) {
      return std::ranges::any_of(other.ports, [&](const rdma::Port& port) { return serves_jobs(other, port); });
    });
    const auto leaves_alone = [&](const rdma::Selection& selection) {
      return std::ranges::all_of(adapter.ports, [&](const rdma::Port& port) {
        const rdma::Use use = selection.use_of(adapter, port);
        return use == rdma::Use::excluded || (use == rdma::Use::management && has_rails);
      });
    };
    if (std::ranges::any_of(selections_, leaves_alone)) return AdapterUse::left_alone;
    const bool is_tested = std::ranges::any_of(adapter.ports, [&](const rdma::Port& port) {
      return port.transport == rdma::Transport::infiniband && serves_jobs(adapter, port);
    });
    return is_tested ? AdapterUse::tested : AdapterUse::unknown;
  }

  [[nodiscard]] bool serves_jobs(const rdma::Adapter& adapter, const rdma::Port& port) const {
    return port.is_active() && selections_.front().use_of(adapter, port) == rdma::Use::jobs;
  }

  const NodeFiles* files_;
  std::vector<rdma::Adapter> adapters_;
  std::vector<rdma::Selection> selections_;
};

}  // namespace

AdapterUses read_adapter_uses(const Run& run, const NodeFiles& files, const Ledger& ledger) {
  AdapterUses uses;
  std::optional<AdapterSurvey> survey;
  for (const Entry& entry : ledger.entries) {
    if (!is_of_nic(entry.event.kind) || !is_fatal(entry.event.gravity) || entry.phase == Phase::over) continue;
    if (!survey) survey.emplace(run, files);
    uses[entry.event.address] = survey->use_of(entry);
  }
  return uses;
}

}  // namespace accelvitals::kernel_log
