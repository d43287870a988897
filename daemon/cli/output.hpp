#pragma once

#include "daemon/cli/arguments.hpp"
#include "report/report.hpp"

namespace accelvitals {

void print(std::string_view words);
void complain(std::string_view words);
/// A terminal that understands escape sequences.
bool is_terminal(int descriptor);

// Each returns the code to exit with.
int exit_code(Status status, Format format);
int print_report(const Report& report, const Arguments& arguments);
int report_usage_error(const UsageError& error, Format format);

}  // namespace accelvitals
