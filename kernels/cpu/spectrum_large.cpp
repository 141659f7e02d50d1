// Apart from the small networks' kernels, since GCC does better here without its first scheduling pass.

#include "kernels/cpu/launch.hpp"
#include "kernels/spectrum/cell.hpp"

namespace weightscape::inline WS_TARGET {

template void run_batches<Kernels<SpectrumLaunch>::Large<Simd<double>, Alone>>(const SpectrumLaunch&);
template void run_batches<Kernels<SpectrumLaunch>::Large<Simd<float>, Alone>>(const SpectrumLaunch&);

}  // namespace weightscape::inline WS_TARGET
