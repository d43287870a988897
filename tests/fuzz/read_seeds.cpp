// In place of libFuzzer's main: gives the target each named file, and damaged copies of it.
#include <span>

#include "base/node_files.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/unit/mutations.hpp"

int main(int count, char** arguments) {
  const auto feed = [](const std::string& input) {
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(input.data()), input.size());
  };
  for (const char* file : std::span(arguments, static_cast<std::size_t>(count)).subspan(1)) {
    const auto seed = accelvitals::NodeFiles().read(file);
    if (!seed) return 1;
    feed(*seed);
    accelvitals::for_each_mutation(*seed, feed);
  }
  return count > 1 ? 0 : 1;
}
