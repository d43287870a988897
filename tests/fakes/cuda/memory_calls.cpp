// The fake libcuda's allocations and copies.
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstring>

#include "tests/fakes/cuda/driver.hpp"

using namespace accelvitals::fake;

namespace {

using Bytes = std::vector<unsigned char>;

/// With `damages=KIND`, one bit of each large copy of that kind goes wrong on the way.
void carry(Device& device, Bytes& bytes, const char* kind, const char* speed_setting, const char* usual_speed) {
  if (bytes.size() > 4096 && setting(device.unit().gpu, "damages") == kind) bytes[bytes.size() / 2] ^= 0x10U;
  device.spend(bytes.size(), speed_setting, usual_speed);
}

void to_device(Device& device, CUdeviceptr to, const void* from, std::size_t size, const char* kind) {
  Bytes bytes(static_cast<const unsigned char*>(from), static_cast<const unsigned char*>(from) + size);
  carry(device, bytes, kind, "host_gbps", "52");
  device.store(to, bytes.data(), size);
}

void to_host(Device& device, void* to, CUdeviceptr from, std::size_t size, const char* kind) {
  Bytes bytes(size);
  device.load(from, bytes.data(), size);
  carry(device, bytes, kind, "host_gbps", "52");
  std::memcpy(to, bytes.data(), size);
}

void need_pinned(const void* host, std::size_t size) {
  const auto buffer = driver().pinned.find(host);
  if (buffer == driver().pinned.end() || buffer->second.size() < size)
    breach(CUDA_ERROR_INVALID_VALUE, "a timed copy of memory that is not page-locked");
}

void note_memory_policy() {
  int mode = MPOL_DEFAULT;
  std::array<unsigned long, 16> nodes{};
  ::syscall(SYS_get_mempolicy, &mode, nodes.data(), nodes.size() * 64 + 1, nullptr, 0UL);
  journal(mode == MPOL_DEFAULT ? "pinned anywhere" : "pinned on node " + std::to_string(std::countr_zero(nodes[0])));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the declarations are NVIDIA's
extern "C" {

CUresult cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  return context_call(__func__, [&](CUctx_st& context) {
    *free = context.device->free_bytes();
    *total = context.device->total_bytes();
  });
}

CUresult cuMemAlloc_v2(CUdeviceptr* address, std::size_t size) {
  return context_call(__func__, [&](CUctx_st& context) { *address = context.device->allocate(size, &context); });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return context_call(__func__, [&](CUctx_st& context) {
    context.finish_work();
    context.device->release(address);
  });
}

CUresult cuMemAllocHost_v2(void** host, std::size_t size) {
  return context_call(__func__, [&](CUctx_st&) {
    note_memory_policy();
    Bytes buffer(size);
    *host = buffer.data();
    driver().pinned[*host] = std::move(buffer);
  });
}

CUresult cuMemFreeHost(void* host) {
  return context_call(__func__, [&](CUctx_st& context) {
    context.finish_work();
    need_pinned(host, 0);
    driver().pinned.erase(host);
  });
}

CUresult cuMemsetD32_v2(CUdeviceptr address, unsigned word, std::size_t count) {
  return context_call(__func__, [&](CUctx_st& context) {
    context.queue.emplace_back([&context, address, words = std::vector(count, word)] {
      context.device->store(address, words.data(), words.size() * sizeof(unsigned));
    });
  });
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, std::size_t size) {
  return context_call(__func__, [&](CUctx_st& context) {
    context.finish_work();
    to_device(*context.device, to, from, size, "plain");
  });
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, std::size_t size) {
  return context_call(__func__, [&](CUctx_st& context) {
    context.finish_work();
    to_host(*context.device, to, from, size, "plain");
  });
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, std::size_t size, CUstream /*stream*/) {
  return context_call(__func__, [&](CUctx_st& context) {
    need_pinned(from, size);
    context.queue.emplace_back([=, &context] { to_device(*context.device, to, from, size, "host_to_device"); });
  });
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, std::size_t size, CUstream /*stream*/) {
  return context_call(__func__, [&](CUctx_st& context) {
    need_pinned(to, size);
    context.queue.emplace_back([=, &context] { to_host(*context.device, to, from, size, "device_to_host"); });
  });
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream /*stream*/) {
  return context_call(__func__, [&](CUctx_st& context) {
    context.queue.emplace_back([=, &device = *context.device] {
      Bytes bytes(size);
      device.load(from, bytes.data(), size);
      carry(device, bytes, "device_to_device", "memory_gbps", "3000");
      device.store(to, bytes.data(), size);
    });
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                           std::size_t size, CUstream /*stream*/) {
  return context_call(__func__, [&](CUctx_st& context) {
    // The real one would go through the host, which tests no peer path.
    if (!context.peers.contains(to_context))
      breach(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, "a copy to a peer that is not enabled");
    context.queue.emplace_back(
        [=, &source = *driver().context(from_context).device, &sink = *driver().context(to_context).device] {
          Bytes bytes(size);
          source.load(from, bytes.data(), size);
          carry(source, bytes, "peer_copy", "peer_gbps", "370");
          sink.store(to, bytes.data(), size);
        });
  });
}

CUresult cuPointerSetAttribute(const void* /*value*/, CUpointer_attribute attribute, CUdeviceptr address) {
  return context_call(__func__, [&](CUctx_st& context) {
    unsigned char first = 0;
    context.device->load(address, &first, 1);
    if (attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
      breach(CUDA_ERROR_INVALID_VALUE, "an attribute that cannot be set");
  });
}

/// Only a kernel driver can make a dma-buf.
CUresult cuMemGetHandleForAddressRange(void* /*handle*/, CUdeviceptr /*address*/, std::size_t /*size*/,
                                       CUmemRangeHandleType /*type*/, unsigned long long /*flags*/) {
  return context_call(__func__, [](CUctx_st&) { throw Refusal{CUDA_ERROR_NOT_SUPPORTED}; });
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
