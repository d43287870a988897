#include "rdma/loopback/verbs.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "base/format.hpp"

namespace accelvitals::rdma {

Fault::Fault(const char* its_call, int its_error)
    : std::runtime_error(text("{} failed: {}", its_call, error_text(its_error))), call(its_call), error(its_error) {}

DeviceList::DeviceList(const Verbs& verbs) {
  const Descriptor console(::dup(STDERR_FILENO));
  const Descriptor capture(::memfd_create("stderr", MFD_CLOEXEC));
  ::dup2(capture.get(), STDERR_FILENO);
  errno = 0;
  ibv_device** const listed = verbs.get_device_list(nullptr);
  const int error = listed == nullptr ? errno : 0;
  devices_ = {listed, [&verbs](ibv_device** list) { verbs.free_device_list(list); }};
  ::dup2(console.get(), STDERR_FILENO);
  if (Fault(verbs.get_device_list.name(), error).is_shortage()) throw Fault(verbs.get_device_list.name(), error);
  ::lseek(capture.get(), 0, SEEK_SET);
  printed_ = read_up_to(capture.get(), 1 << 16).value_or("");
}

ibv_device* DeviceList::find(const std::string& name) const {
  for (ibv_device** device = devices_.get(); device != nullptr && *device != nullptr; ++device) {
    if (name == (*device)->name) return *device;
  }
  return nullptr;
}

}  // namespace accelvitals::rdma
