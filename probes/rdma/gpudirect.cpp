#include "rdma/gpudirect.hpp"

#include <cerrno>

#include "base/format.hpp"
#include "rdma/loopback/verbs.hpp"
#include "rdma/reasons.hpp"
#include "rdma/stack/kernel_drivers.hpp"
#include "support/kmsg/kernel_messages.hpp"
#include "support/nvidia/access.hpp"
#include "support/nvidia/cuda_context.hpp"
#include "support/nvidia/gpu_claims.hpp"

namespace accelvitals::rdma {
namespace {

using nvidia::CannotRun;
using nvidia::CudaError;
namespace cu = nvidia::cu;

/// One whole GPU page, so that the allocation is aligned as dma-buf needs.
constexpr std::size_t buffer_bytes = 2 << 20;
constexpr const char* proof = "gpu_registration";

struct Mechanisms {
  bool peer_memory = false;
  bool gpu_has_dma_buf = false;
  std::string fix;
};

struct Nic {
  std::string name;
  Owned<ibv_context> context;
  Owned<ibv_pd> domain;
  bool takes_dma_buf = false;
};

bool was_built_for_other_stack(const NodeFiles& files) {
  bool complained = false;
  read_kernel_log(files, 0, [&](const KernelMessage& message) {
    complained |= message.from_kernel && contains(message.text, "symbol ib_register_peer_memory_client");
  });
  return complained;
}

Mechanisms read_mechanisms(const NodeFiles& files, const nvidia::LoadedModule& module) {
  Mechanisms mechanisms;
  for (const char* sign : {"/sys/module/nvidia_peermem/version", "/sys/kernel/mm/memory_peers/nv_mem/version",
                           "/sys/kernel/mm/memory_peers/nv_mem_nc/version"}) {
    mechanisms.peer_memory |= files.exists(sign);
  }
  mechanisms.gpu_has_dma_buf = module.is_open;
  if (mechanisms.peer_memory) return mechanisms;
  mechanisms.fix = was_built_for_other_stack(files)
                       ? "nvidia_peermem was built against another RDMA stack, as the kernel log shows. Rebuild the "
                         "NVIDIA modules now that OFED is installed, then `modprobe nvidia_peermem`."
                       : how_to_load(files, "nvidia_peermem") +
                             " That module needs OFED; dma-buf needs NVIDIA's open kernel modules and Linux 5.12.";
  return mechanisms;
}

/// A driver that has the call complains of the descriptor, and one that lacks it of the call.
bool takes_dma_buf(const Verbs& verbs, ibv_pd* domain) {
  if (!verbs.register_dma_buf) return false;
  const auto attempt = verbs.register_dma_buf.unannounced();
  return verbs.library.step("ibv_reg_dmabuf_mr", [&] {
    return attempt(domain, 0, 0, 0, -1, 0) != nullptr || (errno != EOPNOTSUPP && errno != EPROTONOSUPPORT);
  });
}

std::vector<Nic> open_nics(Verbs& verbs, const Strings& names) {
  std::vector<Nic> nics;
  const DeviceList list(verbs);
  for (const auto& name : names) {
    if (list.find(name) == nullptr) continue;
    verbs.library.work_on({"gpudirect", name});
    try {
      Nic nic{name, verbs.open(list.find(name)), nullptr};
      nic.domain = verbs.make_domain(nic.context.get());
      nic.takes_dma_buf = takes_dma_buf(verbs, nic.domain.get());
      nics.push_back(std::move(nic));
    } catch (const Fault&) {
      continue;  // the device's own part says why
    }
  }
  return nics;
}

/// Reports whether each has a mechanism, and removes those that have none.
void keep_capable(const Run& run, const Mechanisms& mechanisms, std::vector<Nic>& nics) {
  Strings lacking;
  bool any_dma_buf = false;
  std::erase_if(nics, [&](const Nic& nic) {
    const bool dma_buf = mechanisms.gpu_has_dma_buf && nic.takes_dma_buf;
    any_dma_buf |= dma_buf;
    if (!dma_buf && !mechanisms.peer_memory) lacking.push_back(nic.name);
    return !dma_buf && !mechanisms.peer_memory;
  });
  if (lacking.empty()) {
    Strings available;
    if (mechanisms.peer_memory) available.emplace_back("peer memory");
    if (any_dma_buf) available.emplace_back("dma-buf");
    return run.report(passed({"gpudirect"}, text("GPUDirect RDMA is available through {}.", list_in_prose(available))));
  }
  run.report(found(
      reasons::gpudirect_unavailable, {"gpudirect"},
      text("{} cannot reach GPU memory: nvidia_peermem is not loaded, and {} has no dma-buf.", list_in_prose(lacking),
           mechanisms.gpu_has_dma_buf ? "the RDMA driver" : "the proprietary NVIDIA module"),
      mechanisms.fix));
}

/// Invalid where the GPU or its driver cannot export memory.
Descriptor export_dma_buf(const nvidia::CudaContext& context, cu::Address buffer) {
  const nvidia::Cuda& cuda = context.cuda();
  int supported = 0;
  int descriptor = -1;
  if (!cuda.range_handle || cuda.attribute.attempt(&supported, cu::attribute_dma_buf, context.device()) != 0 ||
      supported == 0 || cuda.range_handle.attempt(&descriptor, buffer, buffer_bytes, cu::range_handle_dma_buf, 0) != 0)
    return {};
  return Descriptor(descriptor);
}

Finding register_with(Verbs& verbs, const Nic& nic, const Mechanisms& mechanisms, cu::Address buffer,
                      const Descriptor& dma_buf) {
  const Key key{proof, nic.name};
  verbs.library.work_on(key);
  Strings worked;
  Strings failed;
  const auto attempt = [&](const char* mechanism, auto registration) {
    try {
      registration();
      worked.emplace_back(mechanism);
    } catch (const Fault& fault) {
      failed.emplace_back(fault.what());
    }
  };
  if (dma_buf && nic.takes_dma_buf) {
    attempt("dma-buf", [&] {
      create(verbs.register_dma_buf, verbs.deregister, nic.domain.get(), 0, buffer_bytes, buffer, dma_buf.get(),
             IBV_ACCESS_LOCAL_WRITE);
    });
  }
  if (mechanisms.peer_memory) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): verbs takes a GPU address as a pointer
    void* pointer = reinterpret_cast<void*>(buffer);
    attempt("peer memory", [&] { (void)verbs.make_region(nic.domain.get(), pointer, buffer_bytes); });
  }
  if (!worked.empty())
    return passed(key, text("GPU memory registers through {}.", list_in_prose(worked)))
        .with("failed", join(failed, "; "));
  if (failed.empty()) {
    return found(
        reasons::gpudirect_unavailable, key,
        text("{} cannot reach GPU memory: the GPU exports no dma-buf, and nvidia_peermem is not loaded.", nic.name),
        mechanisms.fix);
  }
  return found(reasons::gpudirect_failed, key, text("{} refuses GPU memory: {}.", nic.name, join(failed, "; ")),
               "Look in `dmesg` for why. After a change of OFED or kernel, rebuild the NVIDIA modules and load "
               "nvidia_peermem anew.");
}

void prove(const Run& run, const nvidia::AccessFacts& access, nvidia::DriverSession& session, nvidia::GpuClaims& claims,
           Verbs& verbs, const std::vector<Nic>& nics, const Mechanisms& mechanisms) {
  if (const auto obstacle = access.driver_obstacle(nvidia::Api::cuda)) throw CannotRun(*obstacle);
  session.enter_driver_root();
  const auto targets = session.list_gpus().targets;
  if (targets.empty()) return run.report(found(reasons::not_run, {proof}, "Not tested, since NVML shows no GPU."));
  std::optional<nvidia::Obstacle> busy;
  const auto idle =
      std::ranges::find_if(targets, [&](const auto& each) { return !(busy = claims.plainly_in_use(each)); });
  if (busy) throw CannotRun(*busy);
  // Only one is waited for, so that the waits cannot add up to the deadline.
  const nvidia::GpuTarget& target = *idle;
  const nvidia::GpuLock lock = claims.claim(target);
  const nvidia::CudaContext context(session.start_cuda({target}), 0);
  int capable = 1;
  if (context.cuda().attribute.attempt(&capable, cu::attribute_gpudirect_rdma, context.device()) == 0 && capable == 0)
    return run.report(
        found(reasons::not_supported, {proof}, text("GPU {} does not offer GPUDirect RDMA.", target.address)));
  const cu::Address buffer = context.allocate(buffer_bytes);
  const Descriptor dma_buf = mechanisms.gpu_has_dma_buf ? export_dma_buf(context, buffer) : Descriptor();
  for (const Nic& nic : nics)
    run.report(register_with(verbs, nic, mechanisms, buffer, dma_buf).with("gpu", target.address));
}

Finding not_tested(const char* check, const std::string& why) {
  return found(reasons::not_run, {check}, "Not tested: " + why);
}

}  // namespace

void test_gpudirect(const Run& run, const Part& part) {
  const Node node(run);
  const nvidia::AccessFacts access = nvidia::read_access(node, nvidia::Api::cuda);
  nvidia::DriverSession session(run, access, {proof}, StepKind::advisory);
  nvidia::GpuClaims claims(run, session);
  if (access.stack.module.state == nvidia::LoadedModule::State::absent)
    return run.report(not_tested("gpudirect", "the NVIDIA module is not loaded."));
  const Mechanisms mechanisms = read_mechanisms(node.files(), access.stack.module);
  // The other probes judge the GPU and its driver, and the devices' own parts judge libibverbs.
  const char* check = "gpudirect";
  try {
    session.enter_node_root();
    Verbs verbs(run, part.verbs_library, {check}, StepKind::advisory);
    std::vector<Nic> nics = open_nics(verbs, part.targets);
    if (nics.empty()) return run.report(not_tested(check, "no RDMA device opens."));
    keep_capable(run, mechanisms, nics);
    check = proof;
    if (run.setting("gpudirect") == "detect")
      return run.report(found(reasons::switched_off, {check}, "The config lets no GPU memory be registered."));
    if (!nics.empty()) prove(run, access, session, claims, verbs, nics, mechanisms);
  } catch (const CannotRun& stop) {
    const Finding finding = finding_for(stop.obstacle, access, {proof});
    run.report(finding.is_problem() ? not_tested(check, finding.message) : finding);
  } catch (const CudaError& error) {
    run.report(not_tested(check, error.what()));
  } catch (const Fault& fault) {
    run.report(not_tested(check, fault.what()));
  } catch (const LoadError& error) {
    run.report(not_tested(check, error.what()));
  }
}

}  // namespace accelvitals::rdma
