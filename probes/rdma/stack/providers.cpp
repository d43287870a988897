#include "rdma/stack/providers.hpp"

#include <array>

#include "base/format.hpp"
#include "rdma/reasons.hpp"
#include "support/packages.hpp"
#include "support/vendor_library.hpp"

namespace accelvitals::rdma {
namespace {

/// The kernel drivers whose provider has another name.
constexpr auto renamed_providers =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"mlx5_core", "mlx5"},
                                                                  {"mlx4_core", "mlx4"},
                                                                  {"ice", "irdma"},
                                                                  {"i40e", "irdma"},
                                                                  {"idpf", "irdma"},
                                                                  {"bnxt_en", "bnxt_re"},
                                                                  {"qede", "qedr"},
                                                                  {"hfi1", "hfi1verbs"},
                                                                  {"ib_qib", "ipathverbs"},
                                                                  {"ib_mthca", "mthca"},
                                                                  {"hns3", "hns"},
                                                                  {"be2net", "ocrdma"}});

std::string provider_for(const NodeFiles& files, const Adapter& adapter) {
  // A software device can sit on any adapter, so it comes first.
  if (files.exists(adapter.folder() + "/parent")) return "rxe";
  if (files.value(adapter.folder() + "/node_desc").starts_with("Software iWARP")) return "siw";
  const std::string driver(before(base_name(files.link_target(adapter.folder() + "/device/driver").value_or("")), "."));
  for (const auto& [kernel_name, provider] : renamed_providers) {
    if (driver == kernel_name) return std::string(provider);
  }
  return driver.empty() ? std::string(before(adapter.name, "_")) : driver;
}

std::string line_with(const std::string& printed, std::string_view one, std::string_view other) {
  for (const auto& line : lines(printed)) {
    if (contains(line, one) && (line.ends_with(other) || contains(line, std::string(other) + " "))) return line;
  }
  return "";
}

class Diagnosis {
 public:
  Diagnosis(const Loader& loader, const std::string& library, const Adapter& adapter)
      : loader_(&loader),
        library_(loader.files().real_path(library).value_or(library)),
        key_{"open", adapter.name},
        provider_(provider_for(loader.files(), adapter)),
        layout_(loader.files(), library_),
        packages_(detect_packages(loader.files())) {}

  [[nodiscard]] Finding explain(const Run& run, const std::string& printed) const {
    if (const auto line = line_with(printed, "kernel ABI", key_.device); !line.empty()) {
      return mismatch(text("the {} provider and the kernel speak different ABIs", provider_),
                      "Install the rdma-core release that goes with this kernel, or with this OFED.")
          .with("printed", line);
    }
    const Strings configured = layout_.configured(files());
    const auto entry = std::ranges::find_if(
        configured, [&](const auto& name) { return name == provider_ || name.ends_with("/lib" + provider_); });
    const std::string file = file_of(entry != configured.end() ? *entry : provider_);
    if (file.empty()) return without_file();
    if (entry == configured.end()) return unconfigured();
    try {
      // libibverbs prints only the error of its last attempt, which is mostly "No such file".
      const VendorLibrary loaded(run, file, key_);
    } catch (const LoadError& error) {
      return mismatch(text("the {} provider does not load: {}", provider_, error.what()), reinstall())
          .with("provider", file);
    }
    return mismatch(text("the {} provider loads, but does not take the device", provider_),
                    "Upgrade rdma-core or OFED to a release that knows this adapter.")
        .with("provider", file)
        .with("printed", printable(printed, 500));
  }

 private:
  [[nodiscard]] const NodeFiles& files() const { return loader_->files(); }

  [[nodiscard]] std::string file_of(const std::string& name) const {
    for (const auto& candidate : layout_.candidates(name)) {
      if (const auto library = loader_->find(candidate).library) return library->path;
    }
    return "";
  }
  [[nodiscard]] Finding finding(const Reason& reason, const std::string& why, std::string fix) const {
    return found(reason, key_, text("Programs do not see {}, since {}.", key_.device, why), std::move(fix))
        .with("library", library_);
  }
  [[nodiscard]] Finding mismatch(const std::string& why, std::string fix) const {
    return finding(reasons::provider_mismatch, why, std::move(fix));
  }
  [[nodiscard]] std::string reinstall() const {
    const std::vector<Library> copies = loader_->guarded().find_all("libibverbs.so.1");
    if (!copies.empty() && copies.back().real_path != library_) {
      return text("Take {} off the loader's path, so that {} is used: {}.", parent_folder(library_),
                  copies.back().real_path, loader_->why(copies.front()));
    }
    return text("Install libibverbs and its providers from one source: {}.",
                packages_.uses_apt() ? "`apt-get install --reinstall libibverbs1 ibverbs-providers`"
                                     : packages_.reinstall_owner_of(library_));
  }

  [[nodiscard]] Finding without_file() const {
    Strings folders = loader_->folders();
    folders.insert(folders.begin(), parent_folder(layout_.provider_folder));
    for (const auto& folder : folders) {
      for (const char* below : {"/libibverbs", ""}) {
        for (const auto& other : files().guarded().glob(folder + below, text("lib{}-rdmav*.so", provider_))) {
          if (files().guarded().is_file(other))
            return mismatch(text("{} is from another build than {}, which wants {}", other, library_,
                                 layout_.candidates(provider_).front()),
                            reinstall());
        }
      }
    }
    return finding(reasons::provider_missing, text("the {} provider of libibverbs is not installed", provider_),
                   text("Run {}.", packages_.install({"ibverbs-providers"}, {"libibverbs"})))
        .with("wanted", layout_.candidates(provider_).front());
  }

  [[nodiscard]] Finding unconfigured() const {
    const std::string name = provider_ + ".driver";
    std::string command =
        text("echo {} >{}", shell_word("driver " + provider_), shell_word(layout_.config_folder + "/" + name));
    std::string stray;
    for (const char* prefix : {"", "/usr", "/usr/local"}) {
      const std::string path = text("{}/etc/libibverbs.d/{}", prefix, name);
      if (parent_folder(path) != layout_.config_folder && files().is_file(path)) stray = path;
    }
    if (!stray.empty()) command = text("cp {} {}", shell_word(stray), shell_word(layout_.config_folder));
    return finding(reasons::provider_missing,
                   text("no file in {} names the {} provider", layout_.config_folder, provider_),
                   text("Run `mkdir -p {} && {}`.", shell_word(layout_.config_folder), command))
        .with("misplaced", stray);
  }

  const Loader* loader_;
  std::string library_;
  Key key_;
  std::string provider_;
  ProviderLayout layout_;
  Packages packages_;
};

}  // namespace

ProviderLayout::ProviderLayout(const NodeFiles& files, const std::string& library) {
  std::string constants;
  try {
    const ElfFile file(files, library);
    for (const auto& version : file.defined_versions()) {
      if (version.starts_with("IBVERBS_PRIVATE_")) suffix = text("-rdmav{}.so", after(version, "PRIVATE_"));
    }
    constants = file.section_bytes(".rodata", 0, 1 << 20);
  } catch (const ElfError&) {
    return;  // loading it gives the better message
  }
  for (const auto& constant : split(constants, '\0')) {
    if (!constant.starts_with('/')) continue;
    if (constant.ends_with("/libibverbs.d")) config_folder = constant;
    if (contains(constant, "/lib%s-rdmav")) provider_folder = parent_folder(constant);
  }
}

Strings ProviderLayout::configured(const NodeFiles& files) const {
  Strings names;
  for (const auto& file : files.list(config_folder)) {
    // As libibverbs reads it: a carriage return is part of the name.
    for (const auto& line : split(files.read(text("{}/{}", config_folder, file), 1 << 16).value_or(""), '\n')) {
      Strings fields = split(replace_all(line, "\t", " "), ' ');
      std::erase(fields, "");
      if (fields.size() >= 2 && fields[0] == "driver") add_unique(names, fields[1]);
    }
  }
  return names;
}

Strings ProviderLayout::candidates(const std::string& provider) const {
  if (provider.starts_with('/')) return {provider + suffix};
  const std::string name = text("lib{}{}", provider, suffix);
  return provider_folder.empty() ? Strings{name} : Strings{text("{}/{}", provider_folder, name), name};
}

Finding explain_unlisted(const Run& run, const Loader& loader, const std::string& library, const Adapter& adapter,
                         const std::string& printed) {
  return Diagnosis(loader, library, adapter).explain(run, printed);
}

}  // namespace accelvitals::rdma
