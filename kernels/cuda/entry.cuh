#pragma once

#ifdef WS_EMULATE_CUDA
#include "tests/kernels/emulated_runtime.hpp"
#else
#include "kernels/cuda/runtime.cuh"
#endif

#include "kernels/model/model.hpp"

namespace weightscape::inline WS_TARGET {

template <class Launch>
struct CudaEntry {
  static Footprint footprint(const Launch& launch);
  static void run(const Queue& queue, const Launch& launch);
};

}  // namespace weightscape::inline WS_TARGET
