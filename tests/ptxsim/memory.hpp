#pragma once

// Device memory. Its addresses are reserved without access, so that host code faults on them, and are never
// reused.

#include "tests/ptxsim/program.hpp"

namespace ptxsim {

struct Access {
  u64 time : 47, atomic : 1, bytes : 4, thread : 12;
};

// The latest accesses to four bytes. Of the reads that nothing has ordered, two are kept.
struct History {
  Access write, reads[2];
  int write_op, read_ops[2];
};

struct Allocation {
  u64 address;
  std::size_t bytes;
  int device;
  std::byte* data;  // null once freed
  History* history;
};

u64 allocate(std::size_t bytes, int device);
void release(Allocation& allocation);
std::size_t bytes_in_use(int device);
// The allocation in or next to which the address lies, or null for a host address.
Allocation* allocation_near(u64 address);
// Fails unless all the bytes lie in the allocation.
void check_bounds(const Allocation& allocation, u64 address, std::size_t bytes);
void fill_with_garbage(void* data, std::size_t bytes);

}  // namespace ptxsim
