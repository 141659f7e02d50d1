#include <thrust/device_vector.h>

#include <algorithm>
#include <deque>

#include "kernels/cuda/cuda_device.hpp"
#include "kernels/cuda/entry.cuh"

namespace weightscape {
namespace {

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int number) : queue_(number) {}

  [[nodiscard]] std::string name() const override { return queue_.name(); }

  [[nodiscard]] Appetite appetite() const override {
    constexpr int threads_per_processor = 1024;
    return {5e9 * queue_.processors(), std::min(queue_.memory() / 8, std::size_t{4} << 30U),
            std::int64_t{threads_per_processor} * queue_.processors()};
  }

  [[nodiscard]] Footprint footprint(const AnyLaunch& any) const override {
    return std::visit([]<class Launch>(const Launch& launch) { return CudaEntry<Launch>::footprint(launch); },
                      any);
  }

  void run(const AnyLaunch& any) override {
    std::visit([&]<class Launch>(const Launch& launch) { CudaEntry<Launch>::run(queue_, launch); }, any);
  }

  void upload(void* to, const void* from, std::size_t bytes) override { queue_.copy(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { queue_.copy(to, from, bytes); }

 private:
  [[nodiscard]] bool reads_host_memory() const override { return false; }

  void* buffer(std::size_t number, std::size_t bytes) override {
    if (buffers_.size() <= number) buffers_.resize(number + 1);
    thrust::device_vector<unsigned char>& memory = buffers_[number];
    if (memory.size() < bytes) {
      queue_.select();
      thrust::device_vector<unsigned char>().swap(memory);
      memory.resize(bytes);  // Thrust waits for its fill, so nothing on our stream can overtake it
    }
    return thrust::raw_pointer_cast(memory.data());
  }

  Queue queue_;
  std::deque<thrust::device_vector<unsigned char>> buffers_;  // a deque never moves its elements
};

}  // namespace

#ifdef WS_EMULATE_CUDA

std::unique_ptr<Device> make_emulated_cuda_device(int team_size) {
  return std::make_unique<CudaDevice>(team_size);
}

#else

std::unique_ptr<Device> make_cuda_device(int number) { return std::make_unique<CudaDevice>(number); }

GpuSurvey survey_gpus() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaErrorInsufficientDriver) {
    return {{}, "there is no NVIDIA driver for CUDA " + std::to_string(CUDART_VERSION / 1000)};
  }
  if (result != cudaSuccess) return {{}, cudaGetErrorString(result)};
  GpuSurvey survey;
  for (int number = 0; number < count; ++number) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, number), "describe itself");
    survey.names.emplace_back(properties.name);
  }
  if (count == 0) survey.why_none = "no GPU is visible";
  return survey;
}

#endif

}  // namespace weightscape
