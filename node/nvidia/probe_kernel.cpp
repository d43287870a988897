#include "node/nvidia/probe_kernel.hpp"

#include <random>

namespace accelvitals::nvidia {

// ISA 6.0 for sm_50 is what both R470 and the newest driver compile. Integers only, so the host can check exactly.
const char* const probe_kernel_ptx = R"ptx(
.version 6.0
.target sm_50
.address_size 64

.visible .entry accelvitals_mix(.param .u64 input, .param .u64 output, .param .u32 count, .param .u32 salt)
{
  .reg .pred %done;
  .reg .u32 %block, %width, %thread, %index, %count, %salt, %word, %high;
  .reg .u64 %input, %output, %offset;

  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %index, %block, %width, %thread;
  ld.param.u32 %count, [count];
  setp.ge.u32 %done, %index, %count;
  @%done ret;

  ld.param.u64 %input, [input];
  ld.param.u64 %output, [output];
  ld.param.u32 %salt, [salt];
  cvta.to.global.u64 %input, %input;
  cvta.to.global.u64 %output, %output;
  mul.wide.u32 %offset, %index, 4;
  add.u64 %input, %input, %offset;
  add.u64 %output, %output, %offset;

  ld.global.u32 %word, [%input];
  xor.b32 %word, %word, %salt;
  mad.lo.u32 %word, %word, 0x9E3779B1, %index;
  shr.u32 %high, %word, 15;
  xor.b32 %word, %word, %high;
  st.global.u32 [%output], %word;
  ret;
}
)ptx";

namespace {

/// Enough blocks to reach every multiprocessor of the largest GPUs.
constexpr std::uint32_t probe_words = 256 * CudaContext::threads_per_block;

std::uint32_t mixed(std::uint32_t input, std::uint32_t salt, std::uint32_t index) {
  const std::uint32_t word = (input ^ salt) * 0x9E3779B1U + index;
  return word ^ (word >> 15U);
}

}  // namespace

KernelOutcome run_probe_kernel(const CudaContext& context) {
  std::mt19937 random(std::random_device{}());
  const auto salt = static_cast<std::uint32_t>(random());
  std::vector<std::uint32_t> input(probe_words);
  for (auto& word : input) word = static_cast<std::uint32_t>(random());
  std::vector<std::uint32_t> output(probe_words);
  constexpr std::size_t bytes = probe_words * sizeof(std::uint32_t);

  const Cuda& cuda = context.cuda();
  cu::Handle kernel = context.function(context.compile(probe_kernel_ptx), probe_kernel_name);
  const cu::Address device_input = context.allocate(2 * bytes);
  const cu::Address device_output = device_input + bytes;
  cuda.copy_to_device(device_input, input.data(), bytes);
  context.launch(kernel, probe_words / CudaContext::threads_per_block, device_input, device_output, probe_words, salt);
  cuda.synchronize();
  cuda.copy_to_host(output.data(), device_output, bytes);
  cuda.free(device_input);

  KernelOutcome outcome{.words = probe_words};
  for (std::uint32_t index = 0; index < probe_words; ++index) {
    const std::uint32_t expected = mixed(input[index], salt, index);
    if (output[index] != expected && outcome.wrong_words++ == 0)
      outcome = {probe_words, 1, index, output[index], expected};
  }
  return outcome;
}

}  // namespace accelvitals::nvidia
