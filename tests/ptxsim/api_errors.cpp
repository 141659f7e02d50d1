// The runtime's calls for errors.

#include <algorithm>
#include <utility>

#include "tests/ptxsim/node.hpp"

using namespace ptxsim;

namespace {

struct ErrorText {
  cudaError_t code;
  const char *name, *description;
};

ErrorText text_of(cudaError_t code) {
#define ENTRY(code, description) \
  {                              \
    code, #code, description     \
  }
  constexpr ErrorText all[] = {
      ENTRY(cudaSuccess, "no error"),
      ENTRY(cudaErrorInvalidValue, "invalid argument"),
      ENTRY(cudaErrorMemoryAllocation, "out of memory"),
      ENTRY(cudaErrorInvalidConfiguration, "invalid configuration argument"),
      ENTRY(cudaErrorInvalidDeviceFunction, "invalid device function"),
      ENTRY(cudaErrorInsufficientDriver, "CUDA driver version is insufficient for CUDA runtime version"),
      ENTRY(cudaErrorDevicesUnavailable, "CUDA-capable device(s) is/are busy or unavailable"),
      ENTRY(cudaErrorNoDevice, "no CUDA-capable device is detected"),
      ENTRY(cudaErrorInvalidDevice, "invalid device ordinal"),
      ENTRY(cudaErrorInvalidKernelImage, "device kernel image is invalid"),
      ENTRY(cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"),
      ENTRY(cudaErrorInvalidResourceHandle, "invalid resource handle"),
      ENTRY(cudaErrorSymbolNotFound, "named symbol not found"),
      ENTRY(cudaErrorIllegalAddress, "an illegal memory access was encountered"),
      ENTRY(cudaErrorLaunchOutOfResources, "too many resources requested for launch"),
      ENTRY(cudaErrorMisalignedAddress, "misaligned address"),
      ENTRY(cudaErrorInvalidPc, "invalid program counter"),
      ENTRY(cudaErrorLaunchFailure, "unspecified launch failure"),
      ENTRY(cudaErrorNotSupported, "operation not supported"),
  };
#undef ENTRY
  const ErrorText* found = std::ranges::find(all, code, &ErrorText::code);
  return found == std::end(all) ? ErrorText{code, "cudaErrorUnknown", "unknown error"} : *found;
}

}  // namespace

extern "C" {

cudaError_t cudaPeekAtLastError() {
  const std::scoped_lock lock(node().mutex);
  const bool stuck = !node().devices.empty() && context(current).sticky != cudaSuccess;
  return stuck ? context(current).sticky : last_error;
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  last_error = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t code) { return text_of(code).name; }
const char* cudaGetErrorString(cudaError_t code) { return text_of(code).description; }

}  // extern "C"
