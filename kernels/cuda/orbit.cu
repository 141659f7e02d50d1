#include "kernels/cuda/launch.cuh"
#include "kernels/orbit/orbit.hpp"

template struct weightscape::CudaEntry<weightscape::systems::WS_SYSTEM, weightscape::OrbitLaunch>;
