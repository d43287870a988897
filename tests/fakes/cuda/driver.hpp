// The fake libcuda's state, and the rules that hold for every call.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <list>
#include <set>
#include <utility>

#include "tests/fakes/cuda/ptx.hpp"

struct CUevent_st {
  std::optional<double> seconds;  ///< Set when the queue gets there.
  CUctx_st* context = nullptr;
};

/// Streams take turns, in the order in which their work was queued.
struct CUstream_st {};

struct CUctx_st {
  accelvitals::fake::Device* device = nullptr;
  std::list<accelvitals::fake::Module> modules;
  std::list<CUevent_st> events;
  std::list<CUstream_st> streams;
  std::set<CUctx_st*> peers;
  /// Work runs only when it is waited for, so that a missing wait gives stale data.
  std::deque<std::function<void()>> queue;
  CUresult lasting_error = CUDA_SUCCESS;
  int primary_users = 0;         ///< 0 unless it is the primary context.
  accelvitals::Descriptor load;  ///< From its first arithmetic on.
  /// To those who only ask, work takes its simulated time on the real clock too.
  std::chrono::steady_clock::time_point busy_until{};

  void finish_work();
};

namespace accelvitals::fake {

struct Driver {
  bool is_initialised = false;
  std::deque<Device> devices;  ///< By ordinal.
  std::list<CUctx_st> contexts;
  CUctx_st* current = nullptr;
  std::map<const void*, std::vector<unsigned char>> pinned;
  KernelListener listener = nullptr;

  Device& device(CUdevice ordinal);
  CUctx_st& context(CUcontext handle);
  /// Null if nobody has retained it.
  CUctx_st* primary_context(CUdevice ordinal);
};

Driver& driver();

/// A call that needs cuInit first.
CUresult initialised_call(const char* name, const std::function<void()>& body);
/// A call that needs a current context too.
CUresult context_call(const char* name, const std::function<void(CUctx_st&)>& body);

}  // namespace accelvitals::fake
