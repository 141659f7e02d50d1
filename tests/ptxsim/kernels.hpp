#pragma once

// The kernels that nvcc's code has registered, and the limits on launching them.

#include "tests/ptxsim/node.hpp"

namespace ptxsim {

struct Configuration {
  dim3 grid, block;
  std::size_t shared;
  cudaStream_t stream;
};

// A handle for register_kernel. A kernel's key is its address on the host.
void* register_fat_binary(const void* data);
void register_kernel(void* fat_binary, const void* key, const char* name);

// As the current device has loaded it.
Program& program_of(const void* key);
std::size_t dynamic_limit(const Program& program);
int warps_with_registers(const Program& program);
void launch(const void* key, const Configuration& c, void** arguments);

}  // namespace ptxsim
