#pragma once

#include "kernels/bank/filter_unit.hpp"
#include "kernels/bank/presentation.hpp"

namespace weightscape::inline WS_TARGET {

// Layer L2: one unit a lane. A batch of units is dropped once none can fire or be the best, which is exact.
template <class Unit>
class Units {
  using S = typename Unit::Iterated;
  using Lane = typename S::Lane;
  using Real = RealOf<Lane>;
  static constexpr int lanes = lane_count<Lane>;

 public:
  using Iterated = S;
  static constexpr bool has_compiled_loop = has_compiled_listening<S>;

  WS_INLINE Units(const RecallLaunch& launch, Arena& arena, typename S::Team team)
      : launch_(launch), team_(team), system_(launch.model, arena, team), unit_(system_, arena) {}

  WS_OUTLINE void run(std::int64_t index) {
    const int groups = (launch_.presentations + launch_.group_size - 1) / launch_.group_size;
    const std::int64_t slice = index / groups;
    const int first = static_cast<int>(index % groups) * launch_.group_size;
    const int end = min(first + launch_.group_size, launch_.presentations);
    Match* matches = launch_.matches + slice * launch_.presentations;
    const bool whole_runs = launch_.has_whole_runs();
    const bool stays_loaded = launch_.units_each == 0 && launch_.parts == 1;
    for (std::int64_t b = launch_.first_unit / lanes + slice; b * lanes < launch_.end_unit;
         b += launch_.slices) {
      Lane firing_limit(0.0);
      for (int p = first; p < end; ++p) {
        const std::int64_t index_of_units = b + p * (launch_.units_each / lanes);
        const InexactBatch<Lane> batch = batch_of(launch_.points, index_of_units);
        if (p == first || launch_.units_each > 0)
          firing_limit =
              from_lanes<Lane>([&](int lane) { return sum_for(launch_.tolerances[batch.row(lane)]); });
        team_.sync();
        const Lane limit =
            whole_runs ? Lane(infinity) : max(firing_limit, Lane(sum_for(matches[p].best_error)));
        Lane sum = Unit::first_sum(launch_.presentation, signal(p, 0));
        for (int part = 1; part < launch_.parts; ++part)
          sum = sum + Unit::first_sum(launch_.presentation, signal(p, part));
        int part = 0;
        do {
          if (p == first || !stays_loaded) load(index_of_units, part);
          sum = sum + (whole_runs ? listen_whole(batch, p, part)
                                  : listen(system_, unit_, launch_, signal(p, part), limit - sum));
        } while (++part < launch_.parts && (whole_runs || any(sum <= limit)));
        if (whole_runs || any(sum <= limit)) record(batch, p, sum, limit, matches[p]);
      }
    }
  }

 private:
  [[nodiscard]] WS_INLINE InexactBatch<Lane> batch_of(const Points& points, std::int64_t index) const {
    return {launch_.model, points, index, launch_.weight_errors, launch_.unit_numbers};
  }

  WS_INLINE void load(std::int64_t index, int part) {
    Points points = launch_.points;
    points.values += part * points.count * launch_.model.parameters;
    system_.load(batch_of(points, index), true);
  }

  [[nodiscard]] WS_INLINE double terms() const {
    return static_cast<double>(launch_.parts) * (launch_.presentation.period - launch_.presentation.settle);
  }
  [[nodiscard]] WS_INLINE double sum_for(double error) const { return Unit::sum_above(error, terms()); }

  [[nodiscard]] WS_INLINE Signal<Lane, Real> signal(std::int64_t p, int part) const {
    const Real* all = static_cast<const Real*>(launch_.signals);
    const std::int64_t count = std::int64_t{launch_.presentations} * launch_.parts;
    return {all + signal_index(p * launch_.parts + part, count, 0, launch_.presentation.period), count};
  }

  template <class Visit>
  WS_INLINE void each_unit(const Batch<Lane>& batch, const Visit& visit) const {
    if (team_.rank() != 0) return;
    for (int lane = 0; lane < lanes && batch.holds(lane); ++lane) visit(lane, batch.row(lane));
  }

  WS_OUTLINE Lane listen_whole(const Batch<Lane>& batch, std::int64_t p, int part) {
    const int n = system_.size();
    double* carried = launch_.carried;
    team_.sync();
    unit_.reset(system_);
    if (carried != nullptr) {
      system_.each_variable([&](int i) {
        system_.put(unit_.x, i, from_lanes<Lane>([&](int lane) { return carried[batch.row(lane) * n + i]; }));
      });
    }
    unit_.attend(system_, launch_.presentation, signal(p, part), carried == nullptr);
    const auto trace = [&](int t, const Lane& term) {
      if (launch_.trace == nullptr) return;
      each_unit(batch, [&](int lane, std::int64_t row) {
        const std::int64_t run = (p * launch_.points.count + row) * launch_.parts + part;
        launch_.trace[run * launch_.presentation.period + t] = lane_of(term, lane);
      });
    };
    const Lane* no_limit = nullptr;
    const Lane sum = listen_from(system_, unit_, launch_.presentation, signal(p, part), no_limit, trace);
    each_unit(batch, [&](int lane, std::int64_t row) {
      if (carried != nullptr)
        system_.each_variable([&](int i) { carried[row * n + i] = lane_of(unit_.x[i], lane); });
    });
    return sum;
  }

  WS_OUTLINE void record(const InexactBatch<Lane>& batch, std::int64_t p, const Lane& sum, const Lane& limit,
                         Match& match) const {
    team_.sync();
    each_unit(batch, [&](int lane, std::int64_t row) {
      if (launch_.errors != nullptr)
        launch_.errors[p * launch_.points.count + row] = Unit::error_of(lane_of(sum, lane), terms());
      if (!(lane_of(sum, lane) <= lane_of(limit, lane))) return;
      const auto unit = static_cast<std::int32_t>(batch.unit(lane));
      const double error = Unit::error_of(lane_of(sum, lane), terms());
      const bool fires = error < infinity && error <= launch_.tolerances[row];
      const bool own = launch_.own_units != nullptr && launch_.own_units[p] == unit;
      merge(match, {error, fires ? error : infinity, unit, fires ? unit : -1, fires ? 1 : 0, fires && own});
    });
  }

  const RecallLaunch& launch_;
  typename S::Team team_;
  S system_;
  Unit unit_;
};

template <class S>
using AnyUnits = UnitKernel<Units, RecallLaunch, S>;

template <>
struct Kernels<RecallLaunch> : BankKernels<AnyUnits> {};

}  // namespace weightscape::inline WS_TARGET
