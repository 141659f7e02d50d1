#include "kernels/cpu/launch.hpp"
#include "kernels/spectrum/cell.hpp"

namespace weightscape {
inline namespace WS_TARGET {

extern template void run_batches<Kernels<SpectrumLaunch>::Large<Simd<double>, Alone>>(const SpectrumLaunch&);
extern template void run_batches<Kernels<SpectrumLaunch>::Large<Simd<float>, Alone>>(const SpectrumLaunch&);
extern template void run_batches<Kernels<SpectrumLaunch>::Large<double, Alone>>(const SpectrumLaunch&);
extern template void run_batches<Kernels<SpectrumLaunch>::Large<float, Alone>>(const SpectrumLaunch&);

}  // namespace WS_TARGET

template struct CpuEntry<InstructionSet::WS_TARGET, SpectrumLaunch>;

}  // namespace weightscape
