// Why libibverbs leaves a device out of its list. It sets no errno for that.
#pragma once

#include "accelvitals/probe.hpp"
#include "support/elf/loader.hpp"
#include "support/rdma/adapter.hpp"

namespace accelvitals::rdma {

/// Where one build of libibverbs looks for providers. That is fixed when it is built, so it is read from the file.
struct ProviderLayout {
  ProviderLayout(const NodeFiles& files, const std::string& library);

  /// The providers that its .driver files name.
  [[nodiscard]] Strings configured(const NodeFiles& files) const;
  /// What it passes to dlopen for a provider, in order.
  [[nodiscard]] Strings candidates(const std::string& provider) const;

  std::string config_folder = "/etc/libibverbs.d";
  std::string provider_folder;
  std::string suffix = "-rdmav2.so";
};

/// `printed` is what libibverbs wrote to stderr while it listed devices. Call it within the node's root.
Finding explain_unlisted(const Run& run, const Loader& loader, const std::string& library, const Adapter& adapter,
                         const std::string& printed);

}  // namespace accelvitals::rdma
