#include "node/view/library.hpp"

#include "base/format.hpp"

namespace accelvitals {

std::string words_for(ElfDefect defect, std::string_view detail) {
  switch (defect) {
    case ElfDefect::unreadable: return detail.empty() ? "cannot be read" : text("cannot be read ({})", detail);
    case ElfDefect::empty: return "is empty";
    case ElfDefect::not_elf: return text("is not {}", detail);
    case ElfDefect::truncated:
      return detail.empty() ? "was truncated while being read" : text("is truncated ({})", detail);
    case ElfDefect::malformed: return text("is damaged ({})", detail);
    case ElfDefect::not_shared: return "is not a shared library";
    case ElfDefect::none: break;
  }
  return "";
}

}  // namespace accelvitals
