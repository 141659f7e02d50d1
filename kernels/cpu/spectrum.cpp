#include "kernels/cpu/launch.hpp"
#include "kernels/spectrum/cell.hpp"

namespace weightscape {
inline namespace WS_TARGET {

extern template void run_batches<Kernels<SpectrumLaunch>::General<GeneralSystem<Simd<double>>>>(
    SpectrumLaunch);
extern template void run_batches<Kernels<SpectrumLaunch>::General<GeneralSystem<Simd<float>>>>(
    SpectrumLaunch);
extern template void run_batches<Kernels<SpectrumLaunch>::General<GeneralSystem<double>>>(SpectrumLaunch);
extern template void run_batches<Kernels<SpectrumLaunch>::General<GeneralSystem<float>>>(SpectrumLaunch);

}  // namespace WS_TARGET

template struct CpuEntry<InstructionSet::WS_TARGET, systems::WS_SYSTEM, SpectrumLaunch>;

}  // namespace weightscape
