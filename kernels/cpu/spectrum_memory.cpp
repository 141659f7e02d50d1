// Apart from the kernels for registers, since GCC does better here without its first scheduling pass.

#include "kernels/cpu/launch.hpp"
#include "kernels/spectrum/cell.hpp"

namespace weightscape::inline WS_TARGET {

template void run_batches<Kernels<SpectrumLaunch>::General<GeneralSystem<Simd<double>>>>(SpectrumLaunch);
template void run_batches<Kernels<SpectrumLaunch>::General<GeneralSystem<Simd<float>>>>(SpectrumLaunch);

}  // namespace weightscape::inline WS_TARGET
