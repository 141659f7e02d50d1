#include "kernels/cpu/cpu_device.hpp"

#include <cstring>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace weightscape {
namespace {

// Decaying states and tangent components pass through the subnormal range, where x86 is many times slower.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | flush_results | flush_operands); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  static constexpr unsigned flush_results = 0x8000;
  static constexpr unsigned flush_operands = 0x40;
  unsigned saved_ = _mm_getcsr();
#endif
};

template <InstructionSet Set>
class CpuDevice final : public Device {
 public:
  [[nodiscard]] std::string name() const override { return "cpu:" + std::string(name_of(Set)); }
  [[nodiscard]] LaunchBudget launch_budget() const override { return {4e8, std::size_t{256} << 10U, 1}; }

  [[nodiscard]] Footprint footprint(const AnyLaunch& any) const override {
    return std::visit(
        []<class Launch>(const Launch& launch) { return CpuEntry<Set, Launch>::footprint(launch); }, any);
  }

  void run(const AnyLaunch& any) override {
    [[maybe_unused]] const FlushSubnormals flush;
    std::visit([]<class Launch>(const Launch& launch) { CpuEntry<Set, Launch>::run(launch); }, any);
  }

  void upload(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }

 private:
  struct alignas(64) CacheLine {
    std::byte bytes[64];
  };

  [[nodiscard]] bool reads_host_memory() const override { return true; }

  void* buffer(std::size_t number, std::size_t bytes) override {
    if (buffers_.size() <= number) buffers_.resize(number + 1);
    std::vector<CacheLine>& lines = buffers_[number];
    if (lines.size() * sizeof(CacheLine) < bytes)
      lines = std::vector<CacheLine>(bytes / sizeof(CacheLine) + 1);
    return lines.data();
  }

  std::vector<std::vector<CacheLine>> buffers_;
};

}  // namespace

std::vector<InstructionSet> usable_instruction_sets() {
  std::vector<InstructionSet> sets;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) {
    sets.push_back(InstructionSet::avx512);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.push_back(InstructionSet::avx2);
#endif
  sets.push_back(InstructionSet::portable);
  return sets;
}

std::string_view name_of(InstructionSet set) {
  if (set == InstructionSet::avx512) return "avx512";
  return set == InstructionSet::avx2 ? "avx2" : "portable";
}

std::unique_ptr<Device> make_cpu_device([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return std::make_unique<CpuDevice<InstructionSet::avx512>>();
  if (set == InstructionSet::avx2) return std::make_unique<CpuDevice<InstructionSet::avx2>>();
#endif
  return std::make_unique<CpuDevice<InstructionSet::portable>>();
}

}  // namespace weightscape
