// A config or a web config.
#include "base/yaml.hpp"
#include "base/strings.hpp"
#include "tests/fuzz/target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace accelvitals;
  try {
    parse_yaml(std::string(fuzz_input(data, size)), 1000);
  } catch (const YamlError& error) {
    insist(error.line.number >= 1 && !contains(error.what(), "\n"));
  }
  return 0;
}
