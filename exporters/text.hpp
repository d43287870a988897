#pragma once

#include "report/report.hpp"

namespace accelvitals {

struct TextStyle {
  bool colour = false;
  bool verbose = false;  ///< Every finding with its evidence, and nothing folded.
};

/// The terminal report: verdict, cause and fix, then each probe.
std::string to_text(const Report& report, TextStyle style = {});

}  // namespace accelvitals
