#pragma once

#include "kernels/bank/presentation.hpp"
#include "kernels/lanes/matrix.hpp"

namespace weightscape::inline WS_TARGET {

// Layer L1: one presentation a lane.
template <System S>
class Transmitters {
  using Lane = typename S::Lane;
  using Real = RealOf<Lane>;
  // Several at a time hide the latency of each. Without a fused multiply-add, a register would round
  // otherwise.
  using Register = std::conditional_t<has_wide_registers, RowRegister<decltype(Real() + 0.0)>, Tag<double>>;
  using Draws = std::conditional_t<on_gpu, double, Pack<typename Register::Type, 3>>;

 public:
  using Iterated = S;

  WS_INLINE Transmitters(const TransmitLaunch& launch, Arena& arena, typename S::Team team)
      : launch_(launch), team_(team), system_(launch.model, arena, team), x_(system_.vector(arena)) {}

  WS_OUTLINE void run(std::int64_t index) {
    const InexactBatch<Lane> batch(launch_.model, launch_.points, index);
    if (launch_.recorded == nullptr) send(batch);
    for (int lane = 0; team_.rank() == 0 && lane < lane_count<Lane> && batch.holds(lane); ++lane)
      finish(batch.row(lane));
  }

 private:
  WS_INLINE void send(const InexactBatch<Lane>& batch) {
    system_.load(batch, true);
    system_.each_variable([&](int i) { system_.put(x_, i, start(batch, i)); });
    const Lane noise = transmit(system_, x_, launch_.presentation, [&](int t, const Lane& value) {
      if (team_.rank() != 0) return;
      for (int lane = 0; lane < lane_count<Lane> && batch.holds(lane); ++lane)
        sample(batch.row(lane), t) = lane_of(value, lane);
    });
    if (team_.rank() != 0) return;
    for (int lane = 0; lane < lane_count<Lane> && batch.holds(lane); ++lane)
      add_noise(batch.row(lane), lane_of(noise, lane));
    if (launch_.carried != nullptr)
      system_.each_variable([&](int i) { launch_.carried[i] = lane_of(x_[i], 0); });
  }

  WS_OUTLINE void finish(std::int64_t presentation) const {
    const int samples = launch_.presentation.period + 1;
    Real squares = 0;
    for (int t = 0; t < samples; ++t) {
      Real& value = sample(presentation, t);
      if (launch_.recorded != nullptr)
        value = static_cast<Real>(launch_.recorded[presentation * samples + t]);
      squares = mul_add(value, value, squares);
    }
    sample(presentation, samples) = squares * static_cast<Real>(1.0 / samples);
    if (launch_.recorded != nullptr) launch_.diverged[presentation] = 0;
  }

  [[nodiscard]] WS_INLINE Real& sample(std::int64_t presentation, int t) const {
    return static_cast<Real*>(launch_.signals)[signal_index(
        launch_.first_signal + presentation, launch_.signal_count, t, launch_.presentation.period)];
  }

  [[nodiscard]] WS_OUTLINE Lane start(const Batch<Lane>& batch, int i) const {
    // NaN marks a chain of presentations that has not begun.
    if (launch_.carried != nullptr && launch_.carried[i] == launch_.carried[i])
      return Lane(launch_.carried[i]);
    if (!launch_.presentation.random_start) return batch.start(i);
    return from_lanes<Lane>(
        [&](int lane) { return random_start(launch_.seed, launch_.numbers[batch.row(lane)], i); });
  }

  WS_OUTLINE void add_noise(std::int64_t presentation, Real size) const {
    const int period = launch_.presentation.period;
    launch_.diverged[presentation] = size >= 0 ? 0 : 1;
    if (size == 0) return;
    const Random random(launch_.seed, Stream::presentation_noise, launch_.numbers[presentation]);
    for (int first = 0; first <= period; first += 2 * lane_count<Draws>) {
      const RandomPairs<Draws> noise = random.normal<Draws>(first / 2);
      WS_UNROLL
      for (int i = 0; i < 2 * lane_count<Draws>; ++i) {
        if (first + i > period) break;
        Real& value = sample(presentation, first + i);
        value =
            mul_add(size, static_cast<Real>(lane_of(i % 2 == 0 ? noise.first : noise.second, i / 2)), value);
      }
    }
  }

  const TransmitLaunch& launch_;
  typename S::Team team_;
  S system_;
  typename S::Vector x_;
};

template <>
struct Kernels<TransmitLaunch> : BankKernels<Transmitters> {};

}  // namespace weightscape::inline WS_TARGET
