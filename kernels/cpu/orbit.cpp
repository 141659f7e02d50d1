#include "kernels/cpu/launch.hpp"
#include "kernels/orbit/orbit.hpp"

template struct weightscape::CpuEntry<weightscape::InstructionSet::WS_TARGET, weightscape::OrbitLaunch>;
