#include "cuda/gather/gpu_load.hpp"

#include <cmath>

namespace accelvitals::cuda {
namespace {

using namespace nvidia;

/// Four warps for each tensor core, and few enough to be resident all at once.
constexpr unsigned load_blocks_an_sm = 2;
constexpr double shortest_round_seconds = 0.1;
/// Random operands draw more power, so they get this many times the work of whole numbers.
constexpr std::uint32_t random_share = 7;
/// A pass takes 14 ms on an H100, and about as long on others, since larger memories are faster too.
constexpr int passes_a_round = 6;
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
      arithmetic_stream_(context_.make_stream()),
      memory_stream_(context_.make_stream()),
      patterns_(context_, memory_stream_),
      arithmetic_watch_(cuda, arithmetic_stream_),
      memory_watch_(cuda, memory_stream_),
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

void GpuLoad::queue_products(Operands kind, Effort effort) const {
  const Buffers& buffers = buffers_.at(static_cast<std::size_t>(kind));
  context_.launch_in(arithmetic_stream_, kernel_, threads_ / CudaContext::threads_per_block, buffers.operands,
                     buffers.results, effort.repeats, effort.stretches * (kind == Operands::random ? random_share : 1));
}

void GpuLoad::queue_passes() {
  for (int pass = 0; pass < passes_a_round; ++pass) {
    for (const auto& extent : memory_.extents()) patterns_.queue_verify(extent, pattern_);
    pattern_ = pattern_.flip == 0 ? pattern_.inverse() : Pattern::fresh();
    for (const auto& extent : memory_.extents()) patterns_.queue_write(extent, pattern_);
  }
}

Effort GpuLoad::sufficient_effort(Effort effort) {
  context_.make_current();
  upload(uploaded_seed_.value_or(0));
  const double wanted = std::max(shortest_round_seconds, memory_watch_.seconds_for([&] { queue_passes(); }));
  for (;; effort = effort.doubled()) {
    const double seconds =
        arithmetic_watch_.seconds_for([&] { queue_products(Operands::whole, effort); }) * (1 + random_share);
    if (seconds >= wanted || effort.steps() >= most_steps) return effort;
    // Twice as much would leave the memory idle for up to half of the time.
    if (2 * seconds > wanted)
      return {effort.repeats, static_cast<std::uint32_t>(std::ceil(effort.stretches * wanted / seconds))};
  }
}

void GpuLoad::queue_round(std::uint64_t seed, Effort effort) {
  context_.make_current();
  upload(seed);
  effort_ = effort;
  // A thread that stores nothing must not pass with its last result.
  for (const Buffers& each : buffers_) context_.cuda().fill_words(each.results, UINT32_MAX, 2 * std::size_t{threads_});
  arithmetic_watch_.start();
  // The long launch comes first, while the GPU is empty, so that it spreads evenly over the SMs.
  queue_products(Operands::random, effort);
  queue_products(Operands::whole, effort);
  arithmetic_watch_.stop();
  memory_watch_.start();
  queue_passes();
  memory_watch_.stop();
}

GpuLoad::Round GpuLoad::finish_round() {
  context_.make_current();
  operations_.seconds += arithmetic_watch_.seconds();
  operations_.amount += (1 + random_share) * arithmetic_.operations() * effort_.steps() * threads_;
  bytes_.seconds += memory_watch_.seconds();
  bytes_.amount += 2 * passes_a_round * static_cast<double>(memory_.bytes());
  Round round{.results = {}, .damage = patterns_.take_damage()};
  for (std::size_t kind = 0; kind < buffers_.size(); ++kind) {
    auto& results = round.results.at(kind);
    results.resize(threads_);
    context_.cuda().copy_to_host(results.data(), buffers_.at(kind).results, threads_ * sizeof(ThreadResult));
  }
  return round;
}

}  // namespace accelvitals::cuda
