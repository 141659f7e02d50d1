#pragma once

#include <typeinfo>

#include "kernels/cuda/queue.cuh"

namespace weightscape {

// The kernel run_teams<Body>, with the compiler's step in its gaps. The driver compiles it on first use.
const void* load_kernel(const Queue& queue, const std::type_info& body, const StepCompiler& compiler,
                        bool single);

}  // namespace weightscape
