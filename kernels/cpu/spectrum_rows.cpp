// One system a batch. This file alone is built with -O3, so that loops down a column fill the registers.

#include "kernels/cpu/launch.hpp"
#include "kernels/spectrum/cell.hpp"

namespace weightscape::inline WS_TARGET {

template void run_batches<Kernels<SpectrumLaunch>::General<GeneralSystem<double>>>(SpectrumLaunch);
template void run_batches<Kernels<SpectrumLaunch>::General<GeneralSystem<float>>>(SpectrumLaunch);

}  // namespace weightscape::inline WS_TARGET
