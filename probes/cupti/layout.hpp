// What can be told of the node's CUPTI copies without loading them.
#pragma once

#include "support/nvidia/cupti_copies.hpp"

namespace accelvitals::cupti {

struct Copy : nvidia::CuptiCopy {
  bool is_expected = false;   ///< The loader picks it for a soname in expect.cupti.
  bool is_reached = false;    ///< The loader finds some file under its soname.
  bool is_default = false;    ///< It belongs to the default toolkit.
  bool finds_itself = false;  ///< It lies in an environment whose programs carry their own search path.
  bool is_cut_off = false;    ///< A library that it loads may lie on a mount that does not answer.
  std::string objection{};    ///< Why it may not be loaded.

  [[nodiscard]] const std::string& soname() const { return library.header.soname; }
  [[nodiscard]] bool may_be_loaded() const { return library.is_sound() && objection.empty() && !is_cut_off; }
};

struct Layout {
  std::vector<Copy> copies;
  Strings expected;
  Strings unreached;  ///< The expected sonames that the loader does not find.
  Packages packages;
  Findings mounts{};  ///< Those that were left out of the search.

  static Layout gather(const Node& node, Strings expected, const Strings& more_folders);
};

/// Whether a file of this name claims to be of another release than its soname says.
bool poses(std::string_view file_name, std::string_view soname);

/// Everything but the `load` and `fit` of the copies that may be loaded.
Findings judge_layout(const Layout& layout);

}  // namespace accelvitals::cupti
