#include "base/format.hpp"
#include "inspect/checks/checks.hpp"
#include "inspect/files/conda.hpp"
#include "inspect/reasons.hpp"
#include "inspect/symbols/symbol_names.hpp"

namespace accelvitals::inspect {
namespace {

using Object = Load::Object;

constexpr std::string_view private_series = "IBVERBS_PRIVATE_";
constexpr std::size_t largest_libibverbs = 4 << 20;

/// The folder that a libibverbs was built to find its providers in; empty if it leaves them to the loader.
std::string provider_folder(const NodeFiles& files, const Library& verbs) {
  const std::string bytes = files.read(verbs.real_path, largest_libibverbs).value_or("");
  const auto end = bytes.find("/lib%s-rdmav");
  if (end == std::string::npos) return "";
  const std::string_view front = std::string_view(bytes).substr(0, end);
  return std::string(front.substr(front.rfind('\0') + 1));
}

/// Every provider that is installed, those that this libibverbs looks at coming first.
Strings providers_around(const Load& load, const Object& verbs, std::size_t& reachable) {
  const Inspection& inspection = load.inspection;
  const SearchScope scope = load.map().scope_of(verbs);
  Strings folders{provider_folder(inspection.files, verbs.library)};
  for (const Strings& more : {scope.rpath, scope.runpath, inspection.loader.folders()}) append(folders, more);
  Strings providers;
  for (const auto& folder : folders) {
    if (!folder.empty()) append(providers, inspection.files.glob(folder, "lib*-rdmav*.so"));
  }
  reachable = providers.size();
  for (const auto& folder : inspection.loader.folders())
    append(providers, inspection.files.glob(folder, "libibverbs/lib*-rdmav*.so"));
  return providers;
}

/// What a provider needs of a libibverbs, and does not get from this one.
Shortfall shortfall_of(const SymbolTable& provider, const std::string& path, const SymbolTable& verbs) {
  Shortfall shortfall;
  // libibverbs opens only the providers whose names end in its own number.
  Strings versions{text("{}{}", private_series, before(after(base_name(path), "-rdmav"), "."))};
  for (const auto& need : provider.needed_versions()) {
    if (link_name(need.file) == "ibverbs") add_unique(versions, need.version);
  }
  std::ranges::copy_if(versions, std::back_inserter(shortfall.versions),
                       [&](const auto& each) { return !verbs.accepts(each); });
  std::ranges::copy_if(provider.imports(), std::back_inserter(shortfall.symbols), [&](const Import& symbol) {
    return link_name(symbol.version_file) == "ibverbs" && !verbs.provides(symbol);
  });
  return shortfall;
}

std::optional<Finding> provider_fault(const Load& load, const Object& verbs) {
  Inspection& inspection = load.inspection;
  const auto table = inspection.binder.table(verbs.library.real_path);
  const auto is_private = [](const std::string& name) { return name.starts_with(private_series); };
  if (!table || std::ranges::none_of(table->defined_versions(), is_private)) return std::nullopt;

  std::size_t reachable = 0;
  const Strings providers = providers_around(load, verbs, reachable);
  std::optional<Finding> fault;
  for (std::size_t index = 0; index < providers.size(); ++index) {
    const auto provider = inspection.binder.table(providers[index]);
    if (!provider) continue;
    const Shortfall shortfall = shortfall_of(*provider, providers[index], *table);
    const bool fits = shortfall.versions.empty() && shortfall.symbols.empty();
    if (fits && index < reachable) return std::nullopt;
    if (fits || fault) continue;
    fault = mismatched_provider(load, verbs, providers[index], shortfall.in_prose(),
                                fitting_copy(load, verbs.parent != nullptr ? *verbs.parent : verbs, verbs, shortfall));
  }
  if (fault || !inspection.has_rdma) return fault;
  return found(reasons::provider_missing, {},
               text("{} finds no provider, so it lists no RDMA device. The loader picks that copy since {}.",
                    tidy_path(inspection.files, verbs.library), load.why(verbs)),
               text("Use the node's own libibverbs, with its providers from {}.",
                    inspection.packages.install({"ibverbs-providers"}, {"libibverbs"})));
}

}  // namespace

Finding mismatched_provider(const Load& load, const Object& verbs, const std::string& provider, const std::string& need,
                            const std::optional<Library>& better) {
  const Inspection& inspection = load.inspection;
  const std::string path = tidy_path(inspection.files, verbs.library);
  const std::string conda = conda_prefix_of(inspection.files, path);
  const std::string reinstall =
      conda.empty() ? inspection.packages.install({"libibverbs1", "ibverbs-providers"}, {"libibverbs", "rdma-core"})
                    : conda_command("install", conda, "--force-reinstall rdma-core");
  return found(reasons::provider_mismatch, {},
               text("{} and the provider {} are from different builds: the provider needs {}. The loader picks that "
                    "libibverbs since {}.",
                    path, provider, need, load.why(verbs)),
               better
                   ? load.fix_by_preferring(verbs, *better)
                   : text("Install both from one source, as {} does. Renaming or linking the provider does not help.",
                          reinstall))
      .with("picked", path)
      .with("provider", provider)
      .with("fitting_copy", better ? tidy_path(inspection.files, *better) : "");
}

void check_verbs_providers(const Load& load) {
  Inspection& inspection = load.inspection;
  const Object* verbs = load.loaded("ibverbs");
  // NCCL opens libibverbs by name, and falls back to TCP without a word if that lists no device.
  std::optional<Object> opened;
  if (const Object* nccl = verbs == nullptr && inspection.has_rdma ? load.loaded("nccl") : nullptr) {
    if (auto library = inspection.loader.find("libibverbs.so.1", load.map().scope_of(*nccl)).library)
      verbs = &opened.emplace(Object{std::move(*library), nccl});
  }
  if (verbs == nullptr || !verbs->library.is_sound()) return;
  const auto [entry, is_new] = inspection.provider_faults.try_emplace(verbs->library.real_path);
  if (is_new) entry->second = provider_fault(load, *verbs);
  if (!entry->second) return;
  // With no RDMA device the providers are never used.
  const Severity severity = inspection.has_rdma && verbs != &load.file() ? Severity::certain : Severity::doubtful;
  load.blame({{"symbols", "", verbs->library.real_path}, severity}, [&, &fault = entry->second] { return *fault; });
}

}  // namespace accelvitals::inspect
