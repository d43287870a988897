// Which lines the terminal report gives to a probe's findings.
#pragma once

#include "report/report.hpp"

namespace accelvitals {

struct TextRow {
  Status status = Status::pass;
  std::string check;
  std::string words;
  std::string caused_by{};
  const ReportedFinding* finding = nullptr;  ///< Null where the row stands for several.
};

/// Worst first. Unless verbose, what repeats is folded, and on an unfit node so is all that passed.
std::vector<TextRow> rows_for(const Report& report, const std::vector<ReportedFinding>& findings, bool verbose);

}  // namespace accelvitals
