// Compiled to PTX alone, for run_time.cu.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "kernels/cuda/bank.cu"
#include "kernels/cuda/orbit.cu"
#include "kernels/cuda/spectrum.cu"
// NOLINTEND(bugprone-suspicious-include)
