#pragma once

// One presentation: a transmitter makes a signal, and a unit listens to it.

#include "kernels/bank/inexact_batch.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/observe/escape.hpp"

namespace weightscape::inline WS_TARGET {

// What all the memory's kernels share, so that they also share their compiled systems.
template <template <class> class Kernel>
struct BankKernels : KernelFor<Kernel> {
  static constexpr int least_size = 2;
  static constexpr int registers(int variables) { return variables <= 3 ? 4 : 2; }
};

// Neighbouring GPU threads take different presentations, while a CPU takes them one at a time.
WS_INLINE std::int64_t signal_index(std::int64_t presentation, std::int64_t presentations, int t,
                                    int period) {
  return on_gpu ? t * presentations + presentation : presentation * signal_length(period) + t;
}

WS_INLINE const double* input_at(const Presentation& presentation, int t) {
  return presentation.input == nullptr ? nullptr : presentation.input + t * presentation.inputs;
}

// One presentation's samples: numbers that all lanes share, or a lane for each.
template <class Lane, class Sample>
struct Signal {
  const Sample* samples;
  std::int64_t presentations;  // among which they lie

  WS_INLINE Lane operator()(int t) const { return Lane(samples[signal_index(0, presentations, t, 0)]); }
};

// Runs the transmitter from x, and hands each sample of its clean signal to keep(t, value).
// Returns the size of the noise, which is NaN in lanes that diverged.
template <System S, class Keep, class Lane = typename S::Lane>
WS_INLINE Lane transmit(const S& system, typename S::Vector& x, const Presentation& presentation,
                        const Keep& keep) {
  Lane power(0.0);
  MaskOf<Lane> confined = every_lane<Lane>(true);
  for (int t = 0; t <= presentation.period; ++t) {
    if (t > 0) advance(system, x, input_at(presentation, t - 1));
    confined = still_confined(confined, system, x, presentation.escape);
    power = mul_add(x[0], x[0], power);
    keep(t, x[0]);
  }
  const Lane variance = mul_add(power, Lane(presentation.noise_share / (presentation.period + 1)),
                                Lane(presentation.noise_variance));
  return select(confined, square_root(variance), Lane(not_a_number));
}

// The score of a unit that starts as it is. Each step's term is handed to watch(t, term). The sum only grows,
// so it stops once no lane is within its limit.
template <System S, class Unit, class Signal, class Watch, class Lane = typename S::Lane>
WS_INLINE Lane listen_from(const S& system, Unit& unit, const Presentation& presentation,
                           const Signal& signal, const Lane* limit, const Watch& watch) {
  Lane sum(0.0);
  for (int t = 0; t < presentation.period; ++t) {
    unit.step(system, signal(t + Unit::lead), input_at(presentation, t));
    watch(t, unit.add_score(system, Lane(0.0), signal(t + 1)));
    if (t < presentation.settle) continue;
    sum = unit.add_score(system, sum, signal(t + 1));
    if (limit != nullptr && !any(sum <= *limit)) break;
  }
  return sum;
}

// The same for a new unit of a system in a GPU's registers, with a hint.
template <int Hint, class Unit, System S, class Signal, class Lane = typename S::Lane>
WS_OUTLINE Lane listen_hinted(const S& system, int settle, int period, Signal signal, const Lane& limit) {
  Arena none(nullptr);
  Unit unit(system, none);
  unit.reset(system);
  for (int t = 0; t < settle; ++t) unit.template step<Hint, false>(system, signal(t), nullptr);
  Lane sum(0.0);
  for (int t = settle; t < period; ++t) {
    unit.template step<Hint>(system, signal(t), nullptr);
    sum = unit.add_score(system, sum, signal(t + 1));
    if (!any(sum <= limit)) break;
  }
  return sum;
}

template <System S>
inline constexpr bool has_compiled_listening = !on_gpu && S::is_recordable;

// From the unit's first state, by the fastest loop that the launch allows.
template <int K = 0, System S, class Unit, class Signal, class Lane = typename S::Lane>
WS_INLINE Lane listen(const S& system, Unit& unit, const UnitLaunch& launch, const Signal& signal,
                      const Lane& limit) {
  if constexpr (on_gpu && K < S::bank_hints) {
    if (launch.kernel.hint == S::bank_hint(K))
      return listen_hinted<S::bank_hint(K), Unit>(system, launch.presentation.settle,
                                                  launch.presentation.period, signal, limit);
    return listen<K + 1>(system, unit, launch, signal, limit);
  } else {
    if constexpr (has_compiled_listening<S>) {
      if (launch.loop != nullptr) {
        Lane sum = limit;
        launch.loop(&sum, signal.samples, system.loop_numbers(), launch.presentation.input);
        return sum;
      }
    }
    unit.reset(system);
    unit.attend(system, launch.presentation, signal, true);
    return listen_from(system, unit, launch.presentation, signal, &limit,
                       [](int /*t*/, const Lane& /*term*/) {});
  }
}

}  // namespace weightscape::inline WS_TARGET
