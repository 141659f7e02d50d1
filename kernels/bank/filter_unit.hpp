#pragma once

#include "kernels/bank/paper_unit.hpp"

namespace weightscape::inline WS_TARGET {

// A unit that tracks the state and its uncertainty. host/bank/filter.hpp has its step and its terms, and
// PaperUnit explains the members. With a noise variance R, its error is sqrt(R) exp((mean term - 1) / 2). For
// Gaussian innovations of the size that it expects, that is their standard deviation.
template <System S>
struct FilterUnit {
  using Iterated = S;
  using Lane = typename S::Lane;
  static constexpr int lead = 1;

  typename S::Vector x;
  FilterState state{0};

  WS_INLINE FilterUnit(const S& system, Arena& arena) : x(system.vector(arena)) {
    while (state.count() < system.size()) ++state.n;
  }

  WS_INLINE void reset(const S& system) {
    system.each_variable([&](int i) { system.put(x, i, Lane(0.0)); });
  }

  // A fresh one believes the first sample, and takes each other variable to be about as large as the signal.
  WS_INLINE void attend(const S& system, const Presentation& presentation, const auto& signal, bool fresh) {
    system.put(x, state.noise(), noise_in(presentation, signal));
    if (!fresh) return;
    system.put(x, 0, signal(0));
    system.put(x, state.covariance(0, 0), x[state.noise()]);
    for (int i = 1; i < state.n; ++i) system.put(x, state.covariance(i, i), signal(presentation.period + 1));
  }

  WS_INLINE void step(const S& system, const Lane& sample, const double* input) {
    system.put(x, state.sample(), sample);
    system.filter(x, input);
  }

  [[nodiscard]] WS_INLINE Lane add_score(const S& /*system*/, const Lane& sum, const Lane& /*sample*/) const {
    return sum + x[state.sample()];
  }

  WS_INLINE static Lane first_sum(const Presentation& presentation, const auto& signal) {
    return logarithm(noise_in(presentation, signal)) * Lane(presentation.period - presentation.settle);
  }

  WS_OUTLINE static double error_of(double sum, double terms) {
    if (!(sum < infinity)) return infinity;
    const double exponent = (sum / terms - 1) / 2;
    const double smaller = exp_of_negative(magnitude(exponent));
    return exponent < 0 ? smaller : 1 / smaller;
  }

  WS_OUTLINE static double sum_above(double error, double terms) {
    return error < 1e300 ? (2 * logarithm(error) + 1 + 1e-4) * terms : infinity;
  }

 private:
  // It is told how the noise is set, and measures the signal's power itself.
  WS_INLINE static Lane noise_in(const Presentation& presentation, const auto& signal) {
    const Lane power = signal(presentation.period + 1);
    const Lane noise = mul_add(power, Lane(presentation.noise_share / (1 + presentation.noise_share)),
                               Lane(presentation.noise_variance));
    return max(noise, mul_add(power, Lane(presentation.least_noise_share), Lane(1e-30)));
  }
};

// Kernel<Unit>, for the kind of unit that the launch has. The two kinds need the same memory.
template <template <class> class Kernel, class Launch, System S>
class WithEitherUnit {
 public:
  using Iterated = S;

  WS_INLINE WithEitherUnit(const Launch& launch, Arena& arena, typename S::Team team)
      : launch_(launch), arena_(arena), team_(team), paper_(launch, arena, team) {}

  WS_INLINE void run(std::int64_t index) {
    if (!launch_.presentation.to_filters) return paper_.run(index);
    Kernel<FilterUnit<S>>(launch_, arena_, team_).run(index);
  }

 private:
  const Launch& launch_;
  Arena arena_;
  typename S::Team team_;
  Kernel<PaperUnit<S>> paper_;
};

// A filter's step is always compiled, and its variables lie in memory.
template <template <class> class Kernel, class Launch, class S>
using UnitKernel = std::conditional_t<S::compiled_at_run_time && in_memory<S>,
                                      WithEitherUnit<Kernel, Launch, S>, Kernel<PaperUnit<S>>>;

}  // namespace weightscape::inline WS_TARGET
