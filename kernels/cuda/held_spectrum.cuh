#pragma once

#include "kernels/cuda/queue.cuh"
#include "kernels/spectrum/launch.hpp"

namespace weightscape {

// For a launch whose kernel.held is set.
Footprint held_footprint(const SpectrumLaunch& launch);
void run_held_spectrum(const SpectrumLaunch& launch, const Queue& queue);

}  // namespace weightscape
