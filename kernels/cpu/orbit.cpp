#include "kernels/orbit/orbit.hpp"
#include "kernels/cpu/launch.hpp"

template struct weightscape::CpuEntry<weightscape::InstructionSet::WS_TARGET, weightscape::systems::WS_SYSTEM,
                                      weightscape::OrbitLaunch>;
