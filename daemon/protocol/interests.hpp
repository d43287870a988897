// What plugins ask the daemon to watch, to accept under `expect` and to keep from their runs. probe.h explains the
// fields.
#pragma once

#include "accelvitals/probe.h"
#include "base/strings.hpp"

namespace accelvitals {

struct DeclaredWatch {
  av_watch_kind kind = AV_WATCH_FOLDERS;
  std::uint32_t event = 0;
  Strings places;
  Strings names;

  bool operator==(const DeclaredWatch&) const = default;
};

struct DeclaredExpectation {
  std::string name;
  av_expectation_kind kind = AV_EXPECT_TEXT;
  double least = 0;
  double most = 0;
  std::string stem;
  std::string form;
};

/// Of one plugin, or of several together.
struct DeclaredInterests {
  std::vector<DeclaredWatch> watches;
  std::vector<DeclaredExpectation> expectations;
  Strings unsafe_variables;
  Strings machine_variables;

  /// Null if there is none of that name.
  [[nodiscard]] const DeclaredExpectation* expectation(const std::string& name) const {
    const auto found = std::ranges::find(expectations, name, &DeclaredExpectation::name);
    return found != expectations.end() ? &*found : nullptr;
  }
  /// Takes in what is not here yet.
  void add(const DeclaredInterests& more) {
    for (const auto& each : more.watches) add_unique(watches, each);
    for (const auto& each : more.expectations) {
      if (expectation(each.name) == nullptr) expectations.push_back(each);
    }
    for (const auto& each : more.unsafe_variables) add_unique(unsafe_variables, each);
    for (const auto& each : more.machine_variables) add_unique(machine_variables, each);
  }
};

}  // namespace accelvitals
