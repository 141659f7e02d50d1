#include <thrust/device_malloc_allocator.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system_error.h>

#include "kernels/cuda/held_spectrum.cuh"

namespace weightscape {
namespace {

// Thrust's own throws if the card has failed, which in a destructor would abort the process.
struct QuietAllocator : thrust::device_malloc_allocator<char> {
  static void deallocate(pointer memory, size_type /*bytes*/) noexcept {
    forget_error(cudaFree(memory.get()));
  }
};

// Memory that only grows. Unlike a device_vector it is not filled, which would take a launch.
class Buffer {
 public:
  char* at_least(std::size_t bytes, const Queue& queue) {
    if (bytes <= bytes_) return memory_.get();
    queue.select();
    *this = {};
    try {
      memory_.reset(QuietAllocator().allocate(bytes).get());
    } catch (const std::bad_alloc&) {
      queue.wait();  // Thrust says the same of a card that has failed
      queue.check(cudaErrorMemoryAllocation, "allocate " + std::to_string(bytes) + " bytes");
    }
    bytes_ = bytes;
    return memory_.get();
  }

 private:
  struct Free {
    void operator()(char* memory) const {
      QuietAllocator::deallocate(thrust::device_pointer_cast(memory), 0);
    }
  };

  std::unique_ptr<char, Free> memory_;
  std::size_t bytes_ = 0;
};

// Merges every `stride`-th match after the i-th into it.
struct MergeStrided {
  Match* matches;
  std::int64_t stride, count;

  WS_INLINE void operator()(std::int64_t i) const {
    Match merged = matches[i];
    for (std::int64_t other = i + stride; other < count; other += stride) merge(merged, matches[other]);
    matches[i] = merged;
  }
};

const SpectrumLaunch* if_held(const AnyLaunch& launch) {
  const auto* spectrum = std::get_if<SpectrumLaunch>(&launch);
  return spectrum != nullptr && spectrum->kernel.held ? spectrum : nullptr;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int number)
      : number_(number), queue_(number), budget_(launch_budget_of(queue_.card(), queue_.free_bytes())) {}
  // Freeing would otherwise start, or fail with, whichever card this thread had.
  ~CudaDevice() override { forget_error(cudaSetDevice(number_)); }

  [[nodiscard]] std::string name() const override { return queue_.card().name; }
  [[nodiscard]] LaunchBudget launch_budget() const override { return budget_; }

  [[nodiscard]] Footprint footprint(const AnyLaunch& launch) const override {
    if (const SpectrumLaunch* held = if_held(launch)) return held_footprint(*held);
    return kernels_of(launch).gpu.footprint(launch);
  }

  void run(const AnyLaunch& launch) override {
    if (const SpectrumLaunch* held = if_held(launch)) return run_held_spectrum(*held, queue_);
    kernels_of(launch).gpu.run(launch, &queue_);
  }

  void upload(void* to, const void* from, std::size_t bytes) override { queue_.copy(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { queue_.copy(to, from, bytes); }

  // In rounds, so that a few presentations to a large bank still have many threads.
  void merge_slices(Match* matches, std::int64_t slices, std::int64_t presentations) override {
    constexpr std::int64_t slices_a_thread = 512;
    while (slices > 1) {
      const std::int64_t left = (slices + slices_a_thread - 1) / slices_a_thread;
      with_thrust([&](const auto& policy) {
        thrust::for_each_n(policy, thrust::counting_iterator<std::int64_t>(0), left * presentations,
                           MergeStrided{matches, left * presentations, slices * presentations});
      });
      slices = left;
    }
  }

 private:
  template <class Algorithm>
  void with_thrust(const Algorithm& algorithm) {
    queue_.select();
    try {
      algorithm(thrust::cuda::par.on(queue_.stream()));
    } catch (const thrust::system_error& failure) {
      queue_.check(static_cast<cudaError_t>(failure.code().value()), "compute");
      throw;
    }
  }

  [[nodiscard]] bool reads_host_memory() const override { return false; }

  void* buffer(std::size_t number, std::size_t bytes) override {
    if (buffers_.size() <= number) buffers_.resize(number + 1);
    return buffers_[number].at_least(bytes, queue_);
  }

  int number_;
  Queue queue_;
  LaunchBudget budget_;
  std::vector<Buffer> buffers_;
};

}  // namespace

std::unique_ptr<Device> make_cuda_device(int number) { return std::make_unique<CudaDevice>(number); }

}  // namespace weightscape
