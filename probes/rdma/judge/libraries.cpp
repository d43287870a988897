// libibverbs and librdmacm.
#include "base/format.hpp"
#include "rdma/judge/rules.hpp"
#include "rdma/reasons.hpp"

namespace accelvitals::rdma {
namespace {

Finding untrusted(const Key& key, const Library& library, const std::string& objection) {
  return found(reasons::library_untrusted, key, text("{} was not loaded, since {}.", library.real_path, objection),
               "Let only root write to that file or folder.");
}

Finding judge_verbs_choice(const Libraries& libraries, const Packages& packages) {
  const Key key{"library"};
  const Lookup& lookup = libraries.verbs.lookup;
  if (!lookup.library) {
    const std::string near_miss =
        lookup.passed_over.empty() ? "" : text("{} {}", lookup.passed_over[0].path, lookup.passed_over[0].detail);
    return found(
               reasons::library_missing, key, "The loader finds no libibverbs.so.1, so jobs fall back to TCP or fail.",
               text("Run {}.",
                    packages.install({"libibverbs1", "ibverbs-providers", "librdmacm1"}, {"libibverbs", "librdmacm"})))
        .with("passed_over", near_miss)
        .as(Onset::second_try);
  }
  const Library& verbs = *lookup.library;
  if (!verbs.is_sound()) return unloadable_verbs(packages, verbs.real_path, "it " + verbs.defect_words());
  if (!libraries.verbs.objection.empty()) return untrusted(key, verbs, libraries.verbs.objection);
  const auto& cm = libraries.cm.lookup.library;
  return passed(key, libraries.are_own
                         ? text("Pods bring their own libibverbs. The tests use {} from the accelvitals image.",
                                verbs.real_path)
                         : text("The loader picks {}.", verbs.real_path))
      .with("picked_because", libraries.verbs.picked_because)
      .with("librdmacm", cm && !libraries.cm.usable_path().empty() ? cm->real_path : "");
}

}  // namespace

Finding judge_libraries(const Libraries& libraries, const NodeLayout& layout) {
  return excused_for_pods(judge_verbs_choice(libraries, layout.packages), layout.jobs);
}

Finding excused_for_pods(Finding gap, JobPlace jobs) {
  if (jobs != JobPlace::pods || !gap.is_problem()) return gap;
  return found(reasons::left_to_pods, gap.key,
               "Not tested, since accelvitals has no RDMA libraries that work here. That is not a fault: pods bring "
               "their own. The accelvitals image has a copy, as new as its base image.")
      .with("gap", gap.message);
}

Findings without_verbs() {
  return {found(reasons::not_run, {"qp_loopback"}, "Not tested without libibverbs."),
          found(reasons::not_run, {"cm_loopback"}, "Not tested without libibverbs.")};
}

Finding without_cm_library(const CmStack& stack, const Packages& packages, const Key& key) {
  const auto& failure = stack.load_failure;
  if (failure && failure->is_shortage) return no_resources_to_load(key, "librdmacm.so.1", *failure);
  const auto& cm = stack.library.lookup.library;
  if (!cm) {
    return found(reasons::rdma_cm_unavailable, key,
                 "The loader finds no librdmacm.so.1, so programs cannot connect by IP address.",
                 text("Run {}.", packages.install({"librdmacm1"}, {"librdmacm"})));
  }
  if (cm->is_sound() && !failure) return untrusted(key, *cm, stack.library.objection);
  return found(
      reasons::rdma_cm_unavailable, key,
      text("{} does not load: {}.", cm->real_path, failure ? failure->message : "it " + cm->defect_words()),
      text("Put it back with {}, from the same source as libibverbs.", packages.reinstall_owner_of(cm->real_path)));
}

Finding unloadable_verbs(const Packages& packages, const std::string& path, const std::string& why) {
  return found(reasons::library_corrupt, {"library"}, text("{} does not load: {}.", path, why),
               text("Put it and the libraries that it needs back with {}.", packages.reinstall_owner_of(path)))
      .as(Onset::second_try);
}

Finding no_resources_to_load(const Key& key, const std::string& library, const LoadFailure& failure) {
  return found(reasons::not_run, key, text("The host lacks the resources to load {}: {}.", library, failure.message));
}

}  // namespace accelvitals::rdma
