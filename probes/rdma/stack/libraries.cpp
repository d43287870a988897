#include "rdma/stack/libraries.hpp"

#include "base/format.hpp"
#include "base/trust.hpp"
#include "rdma/reasons.hpp"
#include "rdma/stack/providers.hpp"
#include "support/packages.hpp"
#include "support/vendor_library.hpp"

namespace accelvitals::rdma {
namespace {

constexpr const char* libibverbs = "libibverbs.so.1";
constexpr const char* librdmacm = "librdmacm.so.1";

Finding untrusted(const Key& key, const Library& library, const std::string& objection) {
  return found(reasons::library_untrusted, key, text("{} was not loaded, since {}.", library.real_path, objection),
               "Leave write access to that file or folder to root alone.");
}

/// libibverbs loads every provider that its config names, so they all count.
std::string objection_to_verbs(const Loader& loader, const Library& library) {
  const ProviderLayout layout(loader.files(), library.real_path);
  Strings steering = loader.files().glob(layout.config_folder, "*");
  append(steering, {layout.config_folder, layout.provider_folder});
  const Trust trust;
  for (const auto& path : steering) {
    if (auto objection = path.empty() ? "" : trust.objection(loader.files(), path); !objection.empty())
      return objection;
  }
  Strings providers;
  for (const auto& name : layout.configured(loader.files())) append(providers, layout.candidates(name));
  return objection_to_loading(loader, library, providers);
}

}  // namespace

Libraries examine_libraries(const Loader& loader) {
  const Key key{"library"};
  const Lookup lookup = loader.find(libibverbs);
  if (!lookup.library) {
    const std::string near_miss =
        lookup.passed_over.empty() ? "" : text("{} {}", lookup.passed_over[0].path, lookup.passed_over[0].detail);
    return {found(reasons::library_missing, key,
                  text("The loader finds no {}, so jobs fall back to TCP or fail.", libibverbs),
                  text("Run {}.",
                       detect_packages(loader.files())
                           .install({"libibverbs1", "ibverbs-providers", "librdmacm1"}, {"libibverbs", "librdmacm"})))
                .with("passed_over", near_miss)
                .as(Onset::second_try),
            "", ""};
  }
  const Library& verbs = *lookup.library;
  if (!verbs.is_sound())
    return {unloadable_verbs(loader.files(), verbs.real_path, "it " + verbs.defect_words()), "", ""};
  if (const auto objection = objection_to_verbs(loader, verbs); !objection.empty())
    return {untrusted(key, verbs, objection), "", ""};

  Libraries libraries{
      passed(key, text("The loader picks {}.", verbs.real_path)).with("picked_because", loader.why(verbs)), verbs.path,
      ""};
  const auto cm = loader.find(librdmacm).library;
  if (cm && cm->is_sound() && objection_to_loading(loader, *cm).empty()) {
    libraries.cm = cm->path;
    libraries.finding.add("librdmacm", cm->real_path);
  }
  return libraries;
}

Finding without_cm_library(const Loader& loader, const Key& key, const std::string& load_error) {
  const Packages packages = detect_packages(loader.files());
  const auto cm = loader.find(librdmacm).library;
  if (!cm) {
    return found(reasons::rdma_cm_unavailable, key,
                 text("The loader finds no {}, so programs cannot connect by IP address.", librdmacm),
                 text("Run {}.", packages.install({"librdmacm1"}, {"librdmacm"})));
  }
  if (cm->is_sound() && load_error.empty()) return untrusted(key, *cm, objection_to_loading(loader, *cm));
  return found(
      reasons::rdma_cm_unavailable, key,
      text("{} does not load: {}.", cm->real_path, load_error.empty() ? "it " + cm->defect_words() : load_error),
      text("Put it back with {}, from the same source as libibverbs.",
           packages_owning(loader.files(), cm->real_path).reinstall_owner_of(cm->real_path)));
}

Finding unloadable_verbs(const NodeFiles& files, const std::string& path, const std::string& load_error) {
  return found(reasons::library_corrupt, {"library"}, text("{} does not load: {}.", path, load_error),
               text("Put it and the libraries that it needs back with {}.",
                    packages_owning(files, path).reinstall_owner_of(path)))
      .as(Onset::second_try);
}

}  // namespace accelvitals::rdma
