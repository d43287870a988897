// The lines that are known by their words, and what is said of each kind of fault.
#pragma once

#include "accelvitals/finding.hpp"
#include "kernel_log/facts.hpp"

namespace accelvitals::kernel_log {

/// Who logged a line. Only its start tells that.
enum class Source : std::uint8_t {
  mlx5,     ///< "mlx5_core ADDRESS"
  efa,      ///< "efa ADDRESS"
  pci,      ///< Any "DRIVER ADDRESS".
  nvrm,     ///< "NVRM: ", and the name of one of the driver's functions.
  peermem,  ///< "nvidia-peermem"
};

struct Sign {
  Source source;
  std::string_view words;
  Kind kind;
  Severity severity = Severity::harmless;
};

/// The first sign of this source whose words are in the line; null if there is none.
const Sign* sign_in(Source source, std::string_view line);

/// Every line that tells of a fault holds one of these, so that it wakes the probe.
inline constexpr const char* log_words =
    "NVRM nvidia-nvswitch mlx5_core [10de: (Fatal) error_detected recovery containment IO_PAGE_FAULT DMAR: client: "
    "lockup peermem Admin";

struct Description {
  Kind kind;
  const char* check;
  std::string_view title;          ///< It follows "logged".
  const Reason* reason = nullptr;  ///< Of its warning.
  std::string_view advice{};
  std::optional<Action> action{};  ///< Where that is not the reason's own.
};

const Description& description_of(Kind kind);

}  // namespace accelvitals::kernel_log
