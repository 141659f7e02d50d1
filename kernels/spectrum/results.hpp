#pragma once

// From a finished batch's tallies to its cells' results.

#include "kernels/model/batch.hpp"
#include "kernels/spectrum/summary.hpp"
#include "kernels/spectrum/tally.hpp"

namespace weightscape::inline WS_TARGET {

// When the orbit was first anchored on its cycle, and how much the leading vector had grown by then.
template <class Lane>
struct CycleStart {
  double step[lane_count<Lane>], growth[lane_count<Lane>];
};

template <class Lane>
struct Outcome {
  MaskOf<Lane> confined, cycling, needs_all_columns;
  Lane whole_rounding, conditional_rounding;  // see Pace
  Lane period;
};

// The open block of tally k, which counts through the whole spectrum and then the conditional one.
template <class Lane>
WS_OUTLINE void write_growth(const SpectrumLaunch& launch, const Batch<Lane>& batch, const Tally<Lane>& tally,
                             int k, std::int64_t block) {
  const bool whole = k < launch.whole.computed;
  double* growth = whole ? launch.whole.growth : launch.conditional.growth;
  const int reported = whole ? launch.whole.reported : launch.conditional.reported;
  const int exponent = whole ? k : k - launch.whole.computed;
  for (int lane = 0; lane < lane_count<Lane> && batch.holds(lane); ++lane)
    growth[(batch.network(lane) * reported + exponent) * launch.schedule.blocks + block] = tally.open[lane];
}

// Writes one spectrum of one cell. Tells whether all its exponents are numbers.
template <class Lane>
WS_INLINE bool write_exponents(const SpectrumRequest& request, const Schedule& schedule,
                               const Tally<Lane>* tallies, int lane, std::int64_t cell) {
  const auto steps = static_cast<double>(schedule.steps);
  bool numbers = true;
  for (int k = 0; k < request.reported; ++k) {
    const double exponent = k < request.computed ? tallies[k].total[lane] / steps : -infinity;
    double error = 0;
    if (exponent > -infinity) {
      const auto freedom = static_cast<double>(schedule.blocks - 1);
      error = freedom > 0 ? square_root(tallies[k].squares[lane] / (freedom * steps)) : infinity;
    }
    numbers = numbers && exponent < infinity;
    insert_exponent(request.exponents + cell * request.reported, request.errors + cell * request.reported, k,
                    exponent, error);
  }
  return numbers;
}

// The last two finite exponents bear all of it, and the others less by their distance from those.
template <class Lane>
WS_INLINE void add_rounding(const SpectrumRequest& request, const Schedule& schedule, std::int64_t cell,
                            double nats) {
  constexpr double harmless = is_single<Lane> ? 1e-5 : 1e-10;
  const double* exponents = request.exponents + cell * request.reported;
  double* errors = request.errors + cell * request.reported;
  int finite = request.computed;
  while (finite > 0 && exponents[finite - 1] == -infinity) --finite;
  for (int k = finite - 1; k >= 0; --k) {
    const double distance = k + 2 < finite ? exponents[k] - exponents[finite - 2] : 0;
    const double added = nats / static_cast<double>(schedule.steps) * exp_of_negative(distance);
    if (!(added > harmless)) break;
    errors[k] = square_root(errors[k] * errors[k] + added * added);
  }
}

WS_INLINE SpectrumSummary conclude(const SpectrumRequest& request, std::int64_t cell, bool diverged,
                                   double bias) {
  SpectrumSummary summary{missing_count, not_a_number, not_a_number};
  if (request.reported == 0) return summary;
  double* exponents = request.exponents + cell * request.reported;
  double* errors = request.errors + cell * request.reported;
  if (diverged) {
    for (int k = 0; k < request.reported; ++k) exponents[k] = errors[k] = not_a_number;
  } else {
    summary = summarise(exponents, errors, request.computed, request.computed == request.rank, bias);
  }
  request.positive_count[cell] = summary.positive_count;
  return summary;
}

// Whether an exact cycle is one that only rounding keeps the orbit on.
template <class Lane>
WS_INLINE bool is_collapse(const SpectrumLaunch& launch, const Tally<Lane>& leading,
                           const CycleStart<Lane>& cycle, int lane, int period) {
  // Without flat pieces, a long cycle meets a zero slope only by rounding on to a critical point.
  if (leading.total[lane] == -infinity) return !launch.model.flat && period == 0;
  const double steps = static_cast<double>(launch.schedule.steps) - cycle.step[lane];
  const double exponent = (leading.total[lane] - cycle.growth[lane]) / steps;
  return exponent > 0 && exponent > finite_run_bias(steps, launch.model.size, is_single<Lane>);
}

template <class Lane>
WS_OUTLINE void write_results(const SpectrumLaunch& launch, const Batch<Lane>& batch,
                              const Tally<Lane>* tallies, const CycleStart<Lane>& cycle,
                              const Outcome<Lane>& outcome) {
  const double bias =
      finite_run_bias(static_cast<double>(launch.schedule.steps), launch.model.size, is_single<Lane>);
  for (int lane = 0; lane < lane_count<Lane> && batch.holds(lane); ++lane) {
    const std::int64_t cell = batch.network(lane);
    const bool confined = lane_of(outcome.confined, lane);
    const bool whole = write_exponents(launch.whole, launch.schedule, tallies, lane, cell);
    const bool conditional =
        write_exponents(launch.conditional, launch.schedule, tallies + launch.whole.computed, lane, cell);
    const double whole_rounding = lane_of(outcome.whole_rounding, lane);
    const double conditional_rounding = lane_of(outcome.conditional_rounding, lane);
    if (whole_rounding > 0) add_rounding<Lane>(launch.whole, launch.schedule, cell, whole_rounding);
    if (conditional_rounding > 0)
      add_rounding<Lane>(launch.conditional, launch.schedule, cell, conditional_rounding);
    const bool diverged = !confined || !whole || !conditional;
    const SpectrumSummary summary = conclude(launch.whole, cell, diverged, bias);
    conclude(launch.conditional, cell, diverged, bias);
    const auto period = static_cast<std::int16_t>(lane_of(outcome.period, lane));
    Status status = Status::ok;
    if (confined && !(whole_rounding + conditional_rounding < infinity)) {
      status = Status::needs_frame;
    } else if (confined && lane_of(outcome.needs_all_columns, lane)) {
      status = Status::needs_all_columns;
    } else if (diverged) {
      status = Status::diverged;
    } else if (lane_of(outcome.cycling, lane) && launch.whole.computed > 0 &&
               is_collapse(launch, tallies[0], cycle, lane, period)) {
      status = Status::collapsed;
    }
    launch.dimension[cell] = summary.dimension;
    launch.entropy[cell] = summary.entropy;
    launch.period[cell] = period;
    launch.status[cell] = status;
  }
}

}  // namespace weightscape::inline WS_TARGET
