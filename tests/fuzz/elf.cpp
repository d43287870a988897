// A library or program, as `inspect` and the loader's model read it.
#include "inspect/files/fatbin.hpp"
#include "inspect/inspector.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/unit/scratch_tree.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace accelvitals;
  static const ScratchTree tree;
  tree.write("/libsample.so", fuzz_input(data, size));
  const Node node(tree.files());
  inspect::Inspection inspection(node, [](const std::string&) {});
  insist(!inspect_paths(inspection, {.paths = {"/libsample.so"}, .ignored = {}, .shows_tree = true}).empty());
  insist(inspect::cuda_major_in_fatbin(fuzz_input(data, size)) < 100);
  return 0;
}
