#include "kernels/cpu/launch.hpp"
#include "kernels/spectrum/cell.hpp"

template struct weightscape::CpuEntry<weightscape::InstructionSet::WS_TARGET, weightscape::SpectrumLaunch>;
