// gpu_benchmark [ROOT]: sets the kernel check beside a bare CUDA program, and the pattern test beside a copy within
// the GPU, on the first GPU. It prints the figures and judges none. Exits with 77 where there is no GPU.
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "base/format.hpp"
#include "cuda/deep/memory_test.hpp"
#include "cuda/deep/pattern.hpp"
#include "cuda/kernel_check.hpp"
#include "support/hardware.hpp"
#include "support/nvidia/gpu_access.hpp"
#include "support/nvidia/probe_kernel.hpp"

namespace accelvitals {
namespace {

using namespace nvidia;

constexpr int rounds = 9;
constexpr int no_gpu_exit_code = 77;

av_run silent_run(const char* root) {
  av_run run{};
  run.root = root;
  run.setting = [](const av_run*, const char*, std::size_t) -> const char* { return nullptr; };
  run.job_variable = [](const av_run*, const char* name) -> const char* { return std::getenv(name); };
  run.step = [](const av_run*, const char*, const av_key*, std::int32_t) {};
  return run;
}

void need_pass(const Finding& finding) {
  if (finding.status != Status::pass) throw std::runtime_error(finding.message);
}

/// Runs `work` in a process of its own, since the driver starts only once in each, and returns what it gave.
std::string in_child(const Run& run, const std::function<std::string(GpuAccess&)>& work) {
  Pipe pipe;
  const pid_t child = ::fork();
  if (child == 0) {
    try {
      GpuAccess access(run, Node(run), {"benchmark"});
      write_all(pipe.writer.get(), work(access));
      ::_exit(0);
    } catch (const std::exception& error) {
      write_all(pipe.writer.get(), error.what());
      ::_exit(1);
    }
  }
  pipe.writer = Descriptor();
  const std::string answer = read_up_to(pipe.reader.get(), 1 << 16).value_or("");
  int status = 1;
  ::waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error(answer);
  return answer;
}

std::string bare_launch(GpuAccess& access, const GpuTarget& target) {
  const CudaContext context(access.cuda_for({target}), 0);
  const cu::Address buffer = context.allocate(sizeof(std::uint32_t));
  context.launch(context.function(context.compile(probe_kernel_ptx), probe_kernel_name), 1, buffer, buffer, 1U, 0U);
  context.cuda().synchronize();
  return "";
}

std::string kernel_check(GpuAccess& access, const GpuTarget& target) {
  const GpuLock lock = access.claim(target);
  need_pass(cuda::check_kernel(CudaContext(access.cuda_for({target}), 0), target.key("kernel")));
  return "";
}

std::string compare_bandwidth(GpuAccess& access, const GpuTarget& target) {
  const GpuLock lock = access.claim(target);
  const CudaContext context(access.cuda_for({target}), 0);
  const Finding finding = cuda::test_memory(context, target.key("memory"), now() + std::chrono::minutes(1));
  need_pass(finding);
  const double pattern = parse_decimal(finding.evidence.at(0).second).value_or(0);

  const cuda::PatternKernels stopwatch(context);
  const std::size_t bytes = context.free_bytes() / 3;
  const cu::Address from = context.allocate(bytes);
  const cu::Address to = context.allocate(bytes);
  double copy = 0;
  for (int round = 0; round < rounds; ++round) {
    const double seconds = stopwatch.seconds_for([&] { context.cuda().queue_copy_within(to, from, bytes, nullptr); });
    copy = std::max(copy, 2 * static_cast<double>(bytes) / seconds);  // it reads and writes, as the pattern test does
  }
  return text("pattern test {}, copy {}: {:.0f}% (wanted: 80% or more)", cuda::speed_text(pattern),
              cuda::speed_text(copy), 100 * pattern / copy);
}

void compare(const Run& run) {
  const GpuTarget target =
      GpuTarget::decode(in_child(run, [](GpuAccess& access) { return access.targets().at(0).encode(); }));
  std::array<std::vector<double>, 2> seconds;
  for (int round = 0; round < 2 * rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    in_child(run, [&](GpuAccess& access) { return (round % 2 == 0 ? kernel_check : bare_launch)(access, target); });
    seconds.at(round % 2 == 0 ? 0 : 1)
        .push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  for (auto& times : seconds) std::ranges::sort(times);
  const double check = seconds[0][rounds / 2];
  const double bare = seconds[1][rounds / 2];
  std::cout << text("kernel check {:.3f} s, bare launch {:.3f} s: {:.2f}x (wanted: 1.2x or less)\n", check, bare,
                    check / bare)
            << in_child(run, [&](GpuAccess& access) { return compare_bandwidth(access, target); }) << '\n';
}

}  // namespace
}  // namespace accelvitals

int main(int count, char** arguments) {
  using namespace accelvitals;
  try {
    const av_run run = silent_run(count > 1 ? arguments[1] : "");
    if (!has_gpu(NodeFiles(run.root))) return no_gpu_exit_code;
    compare(Run(run));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "gpu_benchmark: " << error.what() << '\n';
    return 1;
  }
}
