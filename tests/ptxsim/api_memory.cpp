// The runtime's calls for memory. All host memory is pageable.

#include <algorithm>
#include <cstring>

#include "tests/ptxsim/memory.hpp"
#include "tests/ptxsim/node.hpp"

using namespace ptxsim;

namespace {

std::size_t total_bytes() { return static_cast<std::size_t>(context(current).card.mebibytes) << 20; }

std::size_t free_bytes() {
  return (context(current).state == "crowded" ? 1024 * kib : total_bytes()) - bytes_in_use(current);
}

bool on_device(const void* pointer) { return allocation_near(reinterpret_cast<u64>(pointer)) != nullptr; }

std::byte* bytes_at(const void* pointer, std::size_t count) {
  const auto address = reinterpret_cast<u64>(pointer);
  const Allocation* allocation = allocation_near(address);
  if (pointer == nullptr) fail(cudaErrorInvalidValue, "a null pointer");
  if (allocation == nullptr) return static_cast<std::byte*>(const_cast<void*>(pointer));
  try {
    check_bounds(*allocation, address, count);
  } catch (const Fault& fault) {
    fail(cudaErrorInvalidValue, fault.message);
  }
  return allocation->data + (address - allocation->address);
}

void copy(void* to, const void* from, std::size_t count, cudaMemcpyKind kind, CUstream_st& stream) {
  if (count == 0) return;
  if (kind != cudaMemcpyDefault && kind != 2 * on_device(from) + on_device(to))
    fail(cudaErrorInvalidValue, "the direction of a copy does not match its pointers");
  const std::byte* source = bytes_at(from, count);
  bytes_at(to, count);
  if (!on_device(from) && on_device(to)) {  // the driver takes it at once
    enqueue(stream, [=, staged = std::vector(source, source + count)] {
      std::ranges::copy(staged, bytes_at(to, count));
    });
  } else {
    enqueue(stream, [=] { std::memmove(bytes_at(to, count), bytes_at(from, count), count); });
  }
  if (!on_device(to)) finish(stream);
}

}  // namespace

extern "C" {

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call([&] {
    *free = free_bytes();
    *total = total_bytes();
  });
}

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return call([&] {
    if (bytes > free_bytes()) fail(cudaErrorMemoryAllocation, "the card has no room for ", bytes, " bytes");
    // NOLINTNEXTLINE(performance-no-int-to-ptr): device addresses are kept as numbers.
    *pointer = bytes == 0 ? nullptr : reinterpret_cast<void*>(allocate(bytes, current));
  });
}

cudaError_t cudaFree(void* pointer) {
  return call([&] {
    if (pointer == nullptr) return;
    Allocation* allocation = allocation_near(reinterpret_cast<u64>(pointer));
    if (allocation == nullptr || allocation->data == nullptr ||
        allocation->address != reinterpret_cast<u64>(pointer))
      fail(cudaErrorInvalidValue, "that is not an allocation");
    finish_device(allocation->device);
    release(*allocation);
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return call([&] { copy(to, from, count, kind, resolve(stream)); });
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t count, cudaMemcpyKind kind) {
  return call([&] {
    copy(to, from, count, kind, resolve(nullptr));
    finish(resolve(nullptr));
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t count, cudaStream_t stream) {
  return call([&] {
    if (count == 0) return;
    if (!on_device(to)) fail(cudaErrorInvalidValue, "not device memory");
    bytes_at(to, count);
    enqueue(resolve(stream), [=] { std::memset(bytes_at(to, count), value, count); });
  });
}

cudaError_t cudaMemset(void* to, int value, std::size_t count) {
  return cudaMemsetAsync(to, value, count, nullptr);
}

}  // extern "C"
