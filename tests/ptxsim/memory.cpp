#include "tests/ptxsim/memory.hpp"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <deque>

namespace ptxsim {
namespace {

constexpr u64 page = 1 << 16, reserved = u64{1} << 39;

void* map(std::size_t bytes, int access = PROT_READ | PROT_WRITE) {
  void* data = mmap(nullptr, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) fail(cudaErrorMemoryAllocation, "the host cannot map ", bytes, " bytes");
  return data;
}

u64 base = 0, next_page = 0;
Allocation** owners = nullptr;  // by page
struct sigaction earlier_handler;

std::deque<Allocation>& allocations() {
  static auto& all = *new std::deque<Allocation>;
  return all;
}

void on_segmentation_fault(int /*signal*/, siginfo_t* info, void* /*context*/) {
  constexpr std::string_view message = "ptxsim: host code touched device memory\n";
  if (reinterpret_cast<u64>(info->si_addr) - base < reserved) (void)!write(2, message.data(), message.size());
  sigaction(SIGSEGV, &earlier_handler, nullptr);
}

void reserve() {
  base = reinterpret_cast<u64>(map(reserved, PROT_NONE));
  owners = static_cast<Allocation**>(map(reserved / page * sizeof(Allocation*)));
  struct sigaction action{};
  action.sa_sigaction = on_segmentation_fault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, &earlier_handler);
}

std::size_t history_bytes(std::size_t bytes) { return (bytes / 4 + 1) * sizeof(History); }

}  // namespace

void fill_with_garbage(void* data, std::size_t bytes) {
  static u64 state = 1;
  for (std::size_t i = 0; i < bytes; i += 8) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    const u64 word = state | 0x7ff000007f800001U;  // NaN in both precisions, and a huge index
    std::memcpy(static_cast<std::byte*>(data) + i, &word, std::min<std::size_t>(8, bytes - i));
  }
}

u64 allocate(std::size_t bytes, int device) {
  if (base == 0) reserve();
  const u64 pages = bytes / page + 3;
  if (next_page + pages > reserved / page) fail(cudaErrorMemoryAllocation, "device addresses have run out");
  // Aligned to 256 bytes, which CUDA promises, and no better.
  Allocation& made = allocations().emplace_back(Allocation{base + (next_page + 1) * page + 256, bytes, device,
                                                           static_cast<std::byte*>(map(bytes + 1)),
                                                           static_cast<History*>(map(history_bytes(bytes)))});
  std::fill_n(owners + next_page, pages, &made);
  next_page += pages;
  fill_with_garbage(made.data, bytes);
  return made.address;
}

void release(Allocation& allocation) {
  munmap(allocation.data, allocation.bytes + 1);
  munmap(allocation.history, history_bytes(allocation.bytes));
  allocation.data = nullptr;
}

std::size_t bytes_in_use(int device) {
  std::size_t bytes = 0;
  for (const Allocation& one : allocations())
    bytes += one.data != nullptr && one.device == device ? one.bytes : 0;
  return bytes;
}

Allocation* allocation_near(u64 address) {
  return base != 0 && address - base < reserved ? owners[(address - base) / page] : nullptr;
}

void check_bounds(const Allocation& allocation, u64 address, std::size_t bytes) {
  const u64 offset = address - allocation.address;
  if (allocation.data == nullptr) fail(cudaErrorIllegalAddress, "access to freed memory");
  if (offset > allocation.bytes || bytes > allocation.bytes - offset) {
    fail(cudaErrorIllegalAddress, "out of bounds: ", bytes, " bytes at offset ", static_cast<i64>(offset),
         " of an allocation of ", allocation.bytes);
  }
}

}  // namespace ptxsim
