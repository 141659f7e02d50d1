#include <stdexcept>

#include "kernels/cuda/queue.cuh"

namespace weightscape {
namespace {

std::string dotted(int major, int minor) { return std::to_string(major) + "." + std::to_string(minor); }

std::string driver_mismatch() {
  constexpr int needed = CUDART_VERSION / 1000;
  const std::string first_release = needed == 12 ? " (525 or later)" : needed == 13 ? " (580 or later)" : "";
  int found = 0;
  forget_error(cudaDriverGetVersion(&found));
  return (found == 0 ? "there is no NVIDIA driver"
                     : "the NVIDIA driver is for CUDA " + dotted(found / 1000, found % 1000 / 10)) +
         ", and this build needs one for CUDA " + std::to_string(needed) + first_release;
}

// A card that does not answer keeps its number, and has no processors.
cudaError_t describe(int number, Gpu& card, cudaDeviceProp& properties) {
  card = {"cuda:" + std::to_string(number), "", 0, 1};
  int ratio = 0;
  cudaError_t result = cudaGetDeviceProperties(&properties, number);
  if (result == cudaSuccess)
    result = cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, number);
  if (result != cudaSuccess) return result;
  // Costs are counted for a machine whose singles are twice as fast as its doubles.
  card = {card.name + " (" + properties.name + ")",
          std::string(properties.uuid.bytes, sizeof properties.uuid), properties.multiProcessorCount,
          ratio > 2 ? ratio / 2.0 : 1};
  return result;
}

}  // namespace

GpuSurvey survey_gpus() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  forget_error(result);
  if (result == cudaErrorInsufficientDriver) return {{}, driver_mismatch()};
  if (result != cudaSuccess) return {{}, cudaGetErrorString(result)};
  GpuSurvey survey{std::vector<Gpu>(count), count == 0 ? "no GPU is visible" : ""};
  cudaDeviceProp properties{};
  for (int number = 0; number < count; ++number)
    forget_error(describe(number, survey.cards[number], properties));
  return survey;
}

Queue::Queue(int number) : number_(number) {
  cudaDeviceProp properties{};
  check(describe(number, card_, properties), "describe itself");
  constexpr int built_for[] = {__CUDA_ARCH_LIST__};
  if (100 * properties.major + 10 * properties.minor < built_for[0]) {
    throw std::runtime_error(card_.name + " has compute capability " +
                             dotted(properties.major, properties.minor) + ", and this build needs " +
                             dotted(built_for[0] / 100, built_for[0] % 100 / 10) + " (see WEIGHTSCAPE_GPUS)");
  }
  shared_bytes_ = properties.sharedMemPerBlockOptin - 1024;  // the driver keeps a little
  processor_bytes_ = properties.sharedMemPerMultiprocessor;
  reserved_bytes_ = properties.reservedSharedMemPerBlock;
  select();
  // By default a thread that waits for its stream spins on a core.
  check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), "start");
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
}

// A destructor cannot report, and any failure has been thrown by the wait before it.
Queue::~Queue() { forget_error(cudaStreamDestroy(stream_)); }

std::size_t Queue::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  select();
  check(cudaMemGetInfo(&free, &total), "report its memory");
  return free;
}

void Queue::select() const { check(cudaSetDevice(number_), "start"); }

void Queue::wait() const { check(cudaStreamSynchronize(stream_), "compute"); }

void Queue::copy(void* to, const void* from, std::size_t bytes) const {
  select();
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), "copy");
  wait();
}

void Queue::check(cudaError_t result, const std::string& action) const {
  forget_error(result);
  if (result != cudaSuccess)
    throw std::runtime_error(card_.name + " failed to " + action + ": " + cudaGetErrorString(result));
}

}  // namespace weightscape
