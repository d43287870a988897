// gpu_benchmark [ROOT]: sets the kernel check beside a bare CUDA program, and the pattern test beside a copy within
// the GPU, on the first GPU. It prints the figures and judges none. Exits with 77 where there is no GPU.
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>

#include "base/format.hpp"
#include "cuda/gather/memory_test.hpp"
#include "cuda/gather/pattern.hpp"
#include "cuda/judge/judge.hpp"
#include "support/hardware.hpp"
#include "support/nvidia/access.hpp"
#include "support/nvidia/gpu_claims.hpp"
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

void need_pass(const cuda::GpuFacts& facts) {
  const Finding finding = cuda::judge(facts).findings.at(0);
  if (finding.status != Status::pass) throw std::runtime_error(finding.message);
}

struct Driver {
  DriverSession session;
  GpuClaims claims;

  Driver(const Run& run, const AccessFacts& access) : session(run, access, {"benchmark"}), claims(run, session) {}
};

/// Runs `work` in a process of its own, since the driver starts only once in each, and returns what it gave.
std::string in_child(const Run& run, const std::function<std::string(Driver&)>& work) {
  Pipe pipe;
  const pid_t child = ::fork();
  if (child == 0) {
    AccessFacts access;
    try {
      access = read_access(Node(run), Api::cuda, {});
      Driver driver(run, access);
      driver.session.enter_driver_root();
      write_all(pipe.writer.get(), work(driver));
      ::_exit(0);
    } catch (const CannotRun& stop) {
      write_all(pipe.writer.get(), finding_for(stop.obstacle, access, {}).message);
      ::_exit(1);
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

std::string bare_launch(Driver& driver, const GpuTarget& target) {
  const CudaContext context(driver.session.start_cuda({target}), 0);
  const cu::Address buffer = context.allocate(sizeof(std::uint32_t));
  context.launch(context.function(context.compile(probe_kernel_ptx), probe_kernel_name), 1, buffer, buffer, 1U, 0U);
  context.cuda().synchronize();
  return "";
}

std::string kernel_check(Driver& driver, const GpuTarget& target) {
  const GpuLock lock = driver.claims.claim(target);
  need_pass({.target = target, .kernel = run_probe_kernel(CudaContext(driver.session.start_cuda({target}), 0))});
  return "";
}

std::string compare_bandwidth(Driver& driver, const GpuTarget& target) {
  const GpuLock lock = driver.claims.claim(target);
  const CudaContext context(driver.session.start_cuda({target}), 0);
  const cuda::MemoryTest memory = cuda::test_memory(context, now() + std::chrono::minutes(1));
  need_pass({.target = target, .memory = memory});
  const double pattern = memory.bytes_per_second;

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
  const Strings first = words(in_child(run, [](Driver& driver) {
    const GpuTarget target = driver.session.list_gpus().targets.at(0);
    return target.address + " " + target.uuid;
  }));
  const GpuTarget target{first.at(0), first.at(1)};
  std::array<std::vector<double>, 2> seconds;
  for (int round = 0; round < 2 * rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    in_child(run, [&](Driver& driver) { return (round % 2 == 0 ? kernel_check : bare_launch)(driver, target); });
    seconds.at(round % 2 == 0 ? 0 : 1)
        .push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  for (auto& times : seconds) std::ranges::sort(times);
  const double check = seconds[0][rounds / 2];
  const double bare = seconds[1][rounds / 2];
  std::cout << text("kernel check {:.3f} s, bare launch {:.3f} s: {:.2f}x (wanted: 1.2x or less)\n", check, bare,
                    check / bare)
            << in_child(run, [&](Driver& driver) { return compare_bandwidth(driver, target); }) << '\n';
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
