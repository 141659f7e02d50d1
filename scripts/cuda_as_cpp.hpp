#pragma once

// Put before a CUDA source, this lets clang-tidy read it as C++, since clang cannot read the toolkit as CUDA.

#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <thrust/execution_policy.h>

#define __CUDA_ARCH_LIST__ 750
#define __launch_bounds__(...)
#define __noinline__

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value);

namespace thrust::cuda {

struct OnHost {
  [[nodiscard]] auto on(cudaStream_t /*stream*/) const { return thrust::device; }
};

inline constexpr OnHost par;

}  // namespace thrust::cuda
