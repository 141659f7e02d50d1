#pragma once

#include "kernels/memory/unit.hpp"

namespace weightscape::inline WS_TARGET {

// One transmitter and one unit a lane. They take turns in one network, a few trials at a time.
template <class Network, class Team>
class Pairs {
  using Lane = typename Network::Lane;
  static constexpr int trials_together = 8;

 public:
  WS_INLINE Pairs(const PairLaunch& launch, Arena& arena, Team team)
      : launch_(launch),
        team_(team),
        network_(launch.model, arena, team),
        x_(network_.vector(arena)),
        samples_(launch.presentation.period + 1),
        signals_(arena.take<Lane>(min(trials_together, launch.group_size) * std::size_t(samples_))) {}

  WS_OUTLINE void run(std::int64_t number) {
    const std::int64_t unit_batches = (launch_.points.count + lane_count<Lane> - 1) / lane_count<Lane>;
    const std::int64_t index = number % unit_batches;
    const int begin = static_cast<int>(number / unit_batches) * launch_.group_size;
    const int end = min(begin + launch_.group_size, launch_.trials);
    const Points patterns{launch_.patterns, launch_.points.count};
    const InexactBatch<Lane> transmitters(launch_.model, patterns, index);
    const InexactBatch<Lane> units(launch_.model, launch_.points, index, launch_.weight_errors,
                                   launch_.unit_numbers);
    for (int first = begin; first < end; first += trials_together) {
      const int count = min(trials_together, end - first);
      network_.load(transmitters, true);
      for (int k = 0; k < count; ++k) make_signal(transmitters, first + k, signals_ + k * samples_);
      network_.load(units, true);
      for (int k = 0; k < count; ++k) {
        const Lane* signal = signals_ + k * samples_;
        const Lane sum =
            listen(network_, x_, launch_.presentation, [signal](int t) { return signal[t]; }, Lane(infinity));
        for (int lane = 0; team_.rank() == 0 && lane < lane_count<Lane> && units.holds(lane); ++lane) {
          launch_.errors[units.network(lane) * launch_.trials + first + k] =
              error_of(lane_of(sum, lane), launch_.presentation.period);
        }
      }
    }
  }

 private:
  WS_INLINE void make_signal(const Batch<Lane>& batch, std::int64_t trial, Lane* signal) {
    const int n = network_.size();
    network_.each_neuron([&](int i) {
      network_.put(x_, i,
                   launch_.presentation.random_start ? Lane(launch_.starts[trial * n + i])
                                                     : batch.number(Slots{n}.start(i)));
    });
    const Lane size = transmit(network_, x_, launch_.presentation, [&](int t, const Lane& value) {
      if (team_.rank() == 0) signal[t] = value;
    });
    if (team_.rank() != 0) return;
    for (int t = 0; t < samples_; ++t)
      signal[t] = mul_add(size, Lane(launch_.noise[trial * samples_ + t]), signal[t]);
  }

  const PairLaunch& launch_;
  Team team_;
  Network network_;
  typename Network::Vector x_;
  int samples_;
  Lane* signals_;
};

template <>
struct Kernels<PairLaunch> : MemoryKernels<Pairs> {};

}  // namespace weightscape::inline WS_TARGET
