#include "cuda/gather/gpu_load.hpp"

namespace accelvitals::cuda {
namespace {

using namespace nvidia;

/// Four warps for each tensor core, and few enough to be resident all at once.
constexpr unsigned load_blocks_an_sm = 2;
constexpr double shortest_launch_seconds = 0.05;
constexpr double most_steps = 1 << 24;
constexpr std::array both_operands{Operands::whole, Operands::random};

}  // namespace

GpuLoad::GpuLoad(Cuda& cuda, int ordinal)
    : context_(cuda, ordinal),
      capability_(10 * context_.attribute(cu::attribute_capability_major) +
                  context_.attribute(cu::attribute_capability_minor)),
      arithmetic_(capability_),
      threads_(static_cast<unsigned>(context_.attribute(cu::attribute_multiprocessors)) * load_blocks_an_sm *
               CudaContext::threads_per_block),
      kernel_(context_.function(context_.compile(arithmetic_.ptx().c_str()), arithmetic_kernel_name)),
      buffers_(allocate_buffers()),
      patterns_(context_),
      arithmetic_watch_(cuda),
      memory_watch_(cuda),
      // The rest stays free for a job that starts before the load has stopped.
      memory_(context_, context_.free_bytes() / 4) {
  for (const auto& extent : memory_.extents()) patterns_.queue_write(extent, pattern_);
}

std::array<GpuLoad::Buffers, 2> GpuLoad::allocate_buffers() const {
  const std::size_t words = arithmetic_.encoded(arithmetic_.make_operands(Operands::whole, 0)).size();
  std::array<Buffers, 2> all;
  for (Buffers& each : all)
    each = {context_.allocate(words * sizeof(std::uint32_t)), context_.allocate(threads_ * sizeof(ThreadResult))};
  return all;
}

void GpuLoad::upload(std::uint64_t seed) {
  if (std::exchange(uploaded_seed_, seed) == seed) return;
  for (const Operands kind : both_operands) {
    const auto words = arithmetic_.encoded(arithmetic_.make_operands(kind, seed));
    context_.cuda().copy_to_device(buffers_.at(static_cast<std::size_t>(kind)).operands, words.data(),
                                   words.size() * sizeof words[0]);
  }
}

void GpuLoad::launch(const Buffers& buffers, Effort effort) const {
  context_.launch(kernel_, threads_ / CudaContext::threads_per_block, buffers.operands, buffers.results, effort.repeats,
                  effort.stretches);
}

Effort GpuLoad::sufficient_effort(Effort effort) {
  context_.make_current();
  upload(uploaded_seed_.value_or(0));
  while (effort.steps() < most_steps &&
         arithmetic_watch_.seconds_for([&] { launch(buffers_[0], effort); }) < shortest_launch_seconds)
    effort = effort.doubled();
  return effort;
}

void GpuLoad::queue_round(std::uint64_t seed, Effort effort) {
  context_.make_current();
  upload(seed);
  effort_ = effort;
  // A thread that stores nothing must not pass with its last result.
  for (const Buffers& each : buffers_) context_.cuda().fill_words(each.results, UINT32_MAX, 2 * std::size_t{threads_});
  arithmetic_watch_.start();
  for (const Buffers& each : buffers_) launch(each, effort);
  arithmetic_watch_.stop();

  // The memory has kept its pattern all through the arithmetic.
  memory_watch_.start();
  for (const auto& extent : memory_.extents()) patterns_.queue_verify(extent, pattern_);
  pattern_ = pattern_.flip == 0 ? pattern_.inverse() : Pattern::fresh();
  for (const auto& extent : memory_.extents()) patterns_.queue_write(extent, pattern_);
  memory_watch_.stop();
}

GpuLoad::Round GpuLoad::finish_round() {
  context_.make_current();
  operations_.seconds += arithmetic_watch_.seconds();
  operations_.amount += both_operands.size() * arithmetic_.operations() * effort_.steps() * threads_;
  bytes_.seconds += memory_watch_.seconds();
  bytes_.amount += 2 * static_cast<double>(memory_.bytes());
  Round round{.results = {}, .damage = patterns_.take_damage()};
  for (std::size_t kind = 0; kind < buffers_.size(); ++kind) {
    auto& results = round.results.at(kind);
    results.resize(threads_);
    context_.cuda().copy_to_host(results.data(), buffers_.at(kind).results, threads_ * sizeof(ThreadResult));
  }
  return round;
}

}  // namespace accelvitals::cuda
