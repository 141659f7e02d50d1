#pragma once

// One batch of cells: starts, advances and finishes its orbit and both of its spectra.

#include "kernels/dispatch.hpp"
#include "kernels/spectrum/compound.hpp"
#include "kernels/spectrum/frame.hpp"
#include "kernels/spectrum/period.hpp"
#include "kernels/spectrum/results.hpp"

namespace weightscape::inline WS_TARGET {

template <class Network, class Whole, class Conditional, class Team>
class SpectrumCells {
  using Lane = typename Network::Lane;
  using Mask = MaskOf<Lane>;
  using Vector = typename Network::Vector;
  static constexpr int lanes = lane_count<Lane>;
  static constexpr bool in_memory = std::is_pointer_v<Vector>;

 public:
  using Launch = SpectrumLaunch;

  WS_INLINE SpectrumCells(const Launch& launch, Arena& arena, Team team)
      : launch_(launch),
        team_(team),
        network_(launch.model, arena, team),
        whole_(launch, launch.whole, 0, arena, team),
        conditional_(launch, launch.conditional, launch.model.drive, arena, team),
        orbit_{network_.vector(arena), network_.vector(arena), network_.vector(arena), Lane(-1.0),
               every_lane<Lane>(true), every_lane<Lane>(false)},
        tallies_(arena.take<Tally<Lane>>(launch.whole.computed + launch.conditional.computed)),
        anchor_step_(arena.take<double>(lanes)),
        earlier_(arena.take<Lane>(2 * network_.size())),
        saved_(arena.take<Saved>(1)) {}

  WS_INLINE void run(std::int64_t index) {
    const Batch<Lane> batch(launch_.model, launch_.points, index);
    const Schedule& schedule = launch_.schedule;
    const bool first_launch = launch_.from == 0;
    if (!first_launch) {
      const Orbit& kept = saved_->orbit;
      orbit_ = {network_.restored(orbit_.x, kept.x),
                network_.restored(orbit_.slope, kept.slope),
                network_.restored(orbit_.anchor, kept.anchor),
                kept.zeros,
                kept.confined,
                kept.cycling};
      whole_.saved = saved_->whole;
      conditional_.saved = saved_->conditional;
    }
    network_.load(batch, first_launch);
    whole_.load(network_, first_launch);
    conditional_.load(network_, first_launch);
    if (first_launch) start(batch);
    for (std::int64_t t = launch_.from; t < launch_.to && any(orbit_.confined);) {
      const std::int64_t end = segment_end(schedule, t);
      if (in_memory && launch_.plain) {
        iterate_unrolled(t, static_cast<int>(end - t));
      } else if (Network::takes_hints && launch_.plain) {
        iterate<Network::takes_hints>(t, static_cast<int>(end - t));
      } else {
        iterate<false>(t, static_cast<int>(end - t));
      }
      end_segment(batch, t, end);
      t = end;
    }
    team_.sync();
    if (launch_.to == run_end(schedule)) {
      finish(batch);
    } else if (team_.rank() == 0) {
      *saved_ = {orbit_, whole_.saved, conditional_.saved};
    }
  }

 private:
  struct Orbit {
    Vector x, slope;
    Vector anchor;  // an earlier state, to which an exact cycle returns
    Lane zeros;     // which entries of the Jacobian were 0 at the last step of the transient
    Mask confined, cycling;
  };

  struct Saved {
    Orbit orbit;
    typename Whole::Saved whole;
    typename Conditional::Saved conditional;
  };

  [[nodiscard]] WS_INLINE int tally_count() const {
    return launch_.whole.computed + launch_.conditional.computed;
  }

  WS_OUTLINE void start(const Batch<Lane>& batch) {
    network_.each_neuron([&](int i) {
      network_.put(orbit_.x, i, batch.start(i));
      network_.put(orbit_.slope, i, Lane(1.0));
    });
    if (launch_.frozen) freeze_drive();
    for (int k = team_.rank(); k < tally_count(); k += team_.size()) tallies_[k].clear();
  }

  WS_INLINE void freeze_drive() {
    network_.each_neuron([&](int i) {
      if (i < launch_.model.drive) network_.put(orbit_.x, i, Lane(launch_.frozen_level));
    });
  }

  WS_INLINE void check_escape() {
    const Lane escape(launch_.escape);
    network_.each_neuron(
        [&](int i) { orbit_.confined = orbit_.confined & (magnitude(orbit_.x[i]) <= escape); });
  }

  // A zero in the Jacobian can kill a tangent vector, or one of its components, for good. So in the transient
  // the frame starts afresh whenever the zeros move. While they stay put, it is left to converge.
  WS_INLINE void restart_if_zeros_moved() {
    Lane zeros(0.0);
    network_.each_neuron([&](int i) {
      zeros = select(orbit_.slope[i] == Lane(0.0), zeros + Lane(2 + general_position(i, 0)), zeros);
      if (launch_.model.linear) {
        const Lane diagonal = mul_add(orbit_.slope[i], network_.weight(i, i), network_.linear_entry(i, i));
        zeros = select(diagonal == Lane(0.0), zeros + Lane(2 + general_position(i, 1)), zeros);
      }
    });
    const Mask moved = !(zeros == orbit_.zeros);
    orbit_.zeros = zeros;
    if (any(moved)) {
      whole_.restart(moved);
      conditional_.restart(moved);
    }
  }

  template <bool Plain>
  WS_INLINE void push(const Vector& slope, int alignment) {
    whole_.template push<Plain>(network_, slope, alignment);
    conditional_.template push<false>(network_, slope, alignment);
  }

  WS_INLINE void iterate_unrolled(std::int64_t first, int count) {
    if constexpr (in_memory) {
      with_length<Lane, stretched_size + 1>(network_.size(), [&](auto n) {
        iterate<(decltype(n)::value > 0), decltype(n)::value>(first, count);
      });
    }
  }

  // N is a plain large network's size.
  template <bool Plain, int N = 0>
  WS_OUTLINE void iterate(std::int64_t first, int count) {
    const bool measuring = first >= launch_.schedule.warm_up;
    const bool frozen = !Plain && launch_.frozen;
    const bool may_escape = !Plain && launch_.may_escape;
    const double* input = Plain || launch_.input == nullptr
                              ? nullptr
                              : launch_.input + (first - launch_.from) * network_.size();
    Vector x = orbit_.x;  // a copy in registers keeps memory out of the orbit's chain
    for (int t = 1; t <= count; ++t) {
      // The orbit's step is one long chain. The tangents' work comes after it, to fill its gaps, unless the
      // step would overwrite the slopes that it needs.
      const Vector slope = orbit_.slope;
      const int alignment = t == count ? Whole::interval : t & -t;
      if constexpr (N > 0) {
        conditional_.template push<false>(network_, slope, alignment);
        network_.template step_plain<N>(orbit_.x, orbit_.slope, [&](const auto& finish_neurons) {
          whole_.template push_plain<N>(network_, slope, alignment, finish_neurons);
        });
      } else {
        if constexpr (in_memory) push<Plain>(slope, alignment);
        network_.template step<Plain ? static_cast<int>(Activation::tanh) : no_hint>(x, orbit_.slope, input);
        orbit_.x = x;
        if constexpr (!in_memory) {
          if constexpr (Network::neurons > small_size) forget_memory();  // or the weights are spilled
          push<Plain>(slope, alignment);
        }
      }
      forget_memory();
      if (input != nullptr) input += network_.size();
      if (frozen) {
        freeze_drive();
        x = orbit_.x;
      }
      if (may_escape) check_escape();
      if (measuring) {
        Mask returned = every_lane<Lane>(true);
        if (on_gpu || any((orbit_.x[0] == orbit_.anchor[0]) & !orbit_.cycling)) {
          network_.each_neuron([&](int i) { returned = returned & (orbit_.x[i] == orbit_.anchor[i]); });
          orbit_.cycling = orbit_.cycling | returned;
        }
      } else if (N == 0 || first + t <= 2) {  // a large network's tanh has no zero slope
        restart_if_zeros_moved();
      }
      if (!in_memory && (t % Whole::interval == 0 || t == count)) {
        const bool all = !Plain || (t & Whole::interval) == 0 || t == count;
        whole_.template rescale<Plain>(all);
        conditional_.template rescale<false>(all);
      }
    }
    check_escape();
  }

  WS_OUTLINE void end_segment(const Batch<Lane>& batch, std::int64_t begin, std::int64_t end) {
    const Schedule& schedule = launch_.schedule;
    const std::int64_t block = block_at(schedule, begin);
    const bool keeps_growth = launch_.whole.growth != nullptr || launch_.conditional.growth != nullptr;
    if (block >= 0) {
      const auto steps = static_cast<int>(end - begin);
      const bool last = end == run_end(schedule);
      if constexpr (!in_memory) {
        whole_.inspect(network_, orbit_.slope, last);
        conditional_.inspect(network_, orbit_.slope, last);
      }
      const bool euclidean = last || keeps_growth;
      whole_.report(tallies_, steps, euclidean);
      conditional_.report(tallies_ + launch_.whole.computed, steps, euclidean);
    }
    if (end != block_start(schedule, block + 1)) return;
    if (block < 0) {
      whole_.begin_measuring();
      conditional_.begin_measuring();
      network_.each_own_neuron([&](int i) { earlier_[i] = earlier_[network_.size() + i] = orbit_.x[i]; });
    } else {
      const std::int64_t start = block_start(schedule, block);
      const bool halfway = block + 1 == schedule.blocks / 2;
      const BlockWeights weights(static_cast<double>(start - schedule.warm_up),
                                 static_cast<double>(end - start));
      for (int k = team_.rank(); k < tally_count(); k += team_.size()) {
        if (keeps_growth) write_growth(launch_, batch, tallies_[k], k, block);
        tallies_[k].close_block(weights);
        if (halfway) tallies_[k].mark_halfway();
      }
      if (halfway) network_.each_own_neuron([&](int i) { earlier_[network_.size() + i] = orbit_.x[i]; });
    }
    // The anchor moves on as the blocks left halve: long cycles show in the first half, late ones at the end.
    const std::int64_t left = schedule.blocks - block - 1;
    if (block < 0 || (left > 0 && (left & (left - 1)) == 0))
      move_anchor(static_cast<double>(end - schedule.warm_up));
  }

  WS_INLINE void move_anchor(double step) {
    network_.assign(orbit_.anchor, orbit_.x);
    const Lane cycling = select(orbit_.cycling, Lane(1.0), Lane(0.0));
    for (int l = 0; l < lanes; ++l) {
      if (lane_of(cycling, l) != 0) continue;
      if (team_.rank() == 0) anchor_step_[l] = step;
      for (int k = team_.rank(); k < launch_.whole.computed; k += team_.size())
        tallies_[k].anchored[l] = tallies_[k].total[l];
    }
  }

  WS_OUTLINE void finish(const Batch<Lane>& batch) {
    const auto steps = static_cast<double>(launch_.schedule.steps);
    const bool autonomous = launch_.input == nullptr && !launch_.frozen;
    // Chaos that died during the run still shows in the mean, but not in the last block.
    const Lane largest = from_lanes<Lane>([&](int l) {
      double growth = -infinity;
      double latest = -infinity;
      for (int k = 0; k < launch_.whole.computed; ++k) {
        growth = max(growth, tallies_[k].total[l]);
        latest = max(latest, tallies_[k].latest[l]);
      }
      return growth < 0 ? growth / steps : min(growth / steps, latest);
    });
    const Mask cycling = orbit_.cycling & every_lane<Lane>(autonomous);
    // On a line of fixed points the exponent is 0 but for rounding.
    const Mask regular = orbit_.confined & every_lane<Lane>(autonomous) & (cycling | (largest < Lane(1e-4)));
    network_.each_own_neuron([&](int i) {
      for (int l = 0; l < lanes && batch.holds(l); ++l)
        launch_.last_state[batch.network(l) * network_.size() + i] = lane_of(orbit_.x[i], l);
    });
    const Cycle<Lane> cycle = find_cycle(network_, orbit_.x, orbit_.anchor, earlier_, largest, regular);
    if (team_.rank() != 0) return;
    write_results(
        launch_, batch, tallies_,
        Outcome<Lane>{orbit_.confined, cycling, cycle, whole_.doubts(), conditional_.doubts(), anchor_step_});
  }

  const Launch& launch_;
  Team team_;
  Network network_;
  Whole whole_;
  Conditional conditional_;
  Orbit orbit_;
  Tally<Lane>* tallies_;
  double* anchor_step_;  // in each lane: when the orbit was first seen on an exact cycle
  Lane* earlier_;        // the states at the start of the measured steps, and halfway through
  Saved* saved_;
};

// The conditional spectrum of a single neuron, which has no response.
template <class Lane>
struct NoSpectrum {
  struct Saved {
  } saved;

  WS_INLINE NoSpectrum(const SpectrumLaunch& /*launch*/, const SpectrumRequest& /*request*/, int /*first*/,
                       Arena& /*arena*/, Alone /*team*/) {}
  WS_INLINE void load(const auto& /*network*/, bool /*first_launch*/) {}
  WS_INLINE void restart(const MaskOf<Lane>& /*lanes*/) {}
  template <bool Plain>
  WS_INLINE void push(const auto& /*network*/, const auto& /*slope*/, int /*alignment*/) {}
  template <bool Plain>
  WS_INLINE void rescale(bool /*all*/) {}
  WS_INLINE void begin_measuring() {}
  WS_INLINE void inspect(const auto& /*network*/, const auto& /*slope*/, bool /*last*/) {}
  WS_INLINE void report(Tally<Lane>* /*tallies*/, int /*steps*/, bool /*euclidean*/) {}
  [[nodiscard]] WS_INLINE Doubts<Lane> doubts() const { return Doubts<Lane>::none(); }
};

template <>
struct Kernels<SpectrumLaunch> {
  static constexpr int least_size = 1;
  static constexpr bool runs_lone_networks = true;
  WS_INLINE static bool may_stretch(const SpectrumLaunch& launch) { return launch.quick; }
  static constexpr int registers(int neurons) { return neurons <= 2 ? 2 : 1; }
  template <class Network>
  using Small = SpectrumCells<
      Network, Compounds<Network, 0>,
      std::conditional_t<Network::neurons == 1, NoSpectrum<typename Network::Lane>, Compounds<Network, 1>>,
      Alone>;
  template <class Lane, class Team>
  using Large = SpectrumCells<LargeNetwork<Lane, Team>, Frame<Lane, Team>, Frame<Lane, Team>, Team>;
};

}  // namespace weightscape::inline WS_TARGET
