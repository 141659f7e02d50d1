#include "kernels/cuda/launch.cuh"
#include "kernels/spectrum/cell.hpp"

template struct weightscape::CudaEntry<weightscape::systems::WS_SYSTEM, weightscape::SpectrumLaunch>;
