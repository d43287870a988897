#include "rdma/migrate.hpp"

namespace accelvitals::rdma {

State state_of_format_1(std::string_view stored) {
  if (!contains(stored, "\n")) return {};
  State state{std::string(before(stored, "\n"))};
  for (const auto& word : words(after(stored, "\n"))) {
    if (word.ends_with("=0") || word.ends_with("=1"))
      state.bridge_marks[std::string(before(word, "="))] = word.ends_with("=1");
  }
  return state;
}

}  // namespace accelvitals::rdma
