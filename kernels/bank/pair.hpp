#pragma once

#include "kernels/bank/filter_unit.hpp"
#include "kernels/bank/presentation.hpp"

namespace weightscape::inline WS_TARGET {

// One transmitter and one unit a lane. They take turns in one system, a few trials at a time.
template <class Unit>
class Pairs {
  using S = typename Unit::Iterated;
  using Lane = typename S::Lane;
  static constexpr int trials_together = 8;

 public:
  using Iterated = S;
  static constexpr bool has_compiled_loop = has_compiled_listening<S>;

  WS_INLINE Pairs(const PairLaunch& launch, Arena& arena, typename S::Team team)
      : launch_(launch),
        team_(team),
        system_(launch.model, arena, team),
        x_(system_.vector(arena)),
        unit_(system_, arena),
        length_(signal_length(launch.presentation.period)),
        signals_(arena.take<Lane>(min(trials_together, launch.group_size) * std::size_t(length_))) {}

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
      system_.load(transmitters, true);
      for (int k = 0; k < count; ++k) make_signal(transmitters, first + k, signals_ + k * length_);
      system_.load(units, true);
      team_.sync();
      for (int k = 0; k < count; ++k) {
        const Signal<Lane, Lane> signal{signals_ + k * length_, 1};
        const Lane sum = Unit::first_sum(launch_.presentation, signal) +
                         listen(system_, unit_, launch_, signal, Lane(infinity));
        for (int lane = 0; team_.rank() == 0 && lane < lane_count<Lane> && units.holds(lane); ++lane) {
          launch_.errors[units.row(lane) * launch_.trials + first + k] =
              Unit::error_of(lane_of(sum, lane), launch_.presentation.period - launch_.presentation.settle);
        }
      }
    }
  }

 private:
  WS_INLINE void make_signal(const Batch<Lane>& batch, std::int64_t trial, Lane* signal) {
    const int n = system_.size();
    system_.each_variable([&](int i) {
      system_.put(x_, i,
                  launch_.presentation.random_start ? Lane(launch_.starts[trial * n + i]) : batch.start(i));
    });
    const Lane size = transmit(system_, x_, launch_.presentation, [&](int t, const Lane& value) {
      if (team_.rank() == 0) signal[t] = value;
    });
    if (team_.rank() != 0) return;
    const int samples = launch_.presentation.period + 1;
    Lane squares(0.0);
    for (int t = 0; t < samples; ++t) {
      signal[t] = mul_add(size, Lane(launch_.noise[trial * samples + t]), signal[t]);
      squares = mul_add(signal[t], signal[t], squares);
    }
    signal[samples] = squares * Lane(1.0 / samples);
  }

  const PairLaunch& launch_;
  typename S::Team team_;
  S system_;
  typename S::Vector x_;  // the transmitter's
  Unit unit_;
  int length_;
  Lane* signals_;
};

template <class S>
using AnyPairs = UnitKernel<Pairs, PairLaunch, S>;

template <>
struct Kernels<PairLaunch> : BankKernels<AnyPairs> {};

}  // namespace weightscape::inline WS_TARGET
