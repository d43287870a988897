// The CUPTI calls that the probe makes. A test compiles these against NVIDIA's headers.
#pragma once

#include <array>
#include <cstdint>

#include "cupti/facts.hpp"
#include "node/view/vendor_library.hpp"

namespace accelvitals::cupti {

constexpr int concurrent_kernel = 10;
constexpr std::uint32_t flush_forced = 1;

/// The start of a kernel's record, which every release shares. What follows it differs, so it is never stepped over.
struct KernelRecord {
  std::int32_t kind;
  std::array<std::byte, 12> before_times;
  std::uint64_t start;
  std::uint64_t end;
  std::array<std::byte, 72> before_name;
  const char* name;
};

using Callback = void (*)(void* user, int domain, std::uint32_t id, const void* data);
using BufferWanted = void (*)(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
using BufferFilled = void (*)(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                              std::size_t valid);

/// No call that opens a counter session is here: that hardware is DCGM's and the profilers'.
struct Cupti {
  /// Throws LoadError.
  Cupti(const Run& run, const std::string& path, Key key, StepKind kind) : library(run, path, std::move(key), kind) {}
  Cupti(const Cupti&) = delete;
  Cupti& operator=(const Cupti&) = delete;

  VendorLibrary library;
  Export<Result(std::uint32_t*)> version{library, "cuptiGetVersion"};
  Export<Result(Result, const char**)> result_name{library, "cuptiGetResultString"};
  Export<Result(void**, Callback, void*)> subscribe{library, "cuptiSubscribe"};
  Export<Result(BufferWanted, BufferFilled)> register_buffers{library, "cuptiActivityRegisterCallbacks"};
  Export<Result(int)> enable{library, "cuptiActivityEnable"};
  Export<Result(int)> disable{library, "cuptiActivityDisable"};
  Export<Result(std::uint32_t)> flush{library, "cuptiActivityFlushAll"};
  Export<Result(std::uint8_t*, std::size_t, void**)> next_record{library, "cuptiActivityGetNextRecord"};
  Export<Result(void*, std::uint32_t, std::size_t*)> dropped_records{library, "cuptiActivityGetNumDroppedRecords"};
};

}  // namespace accelvitals::cupti
