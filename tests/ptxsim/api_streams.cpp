// The runtime's calls for streams.

#include "tests/ptxsim/node.hpp"

using namespace ptxsim;

extern "C" {

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return call([&] { *stream = &node().streams.emplace_back(current, (flags & cudaStreamNonBlocking) == 0); });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&] { resolve(stream).alive = stream == nullptr; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&] { finish(resolve(stream)); });
}

}  // extern "C"
