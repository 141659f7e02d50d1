#pragma once

// One batch of cells: starts, advances and finishes its orbit, both of its spectra and its observers.

#include "kernels/dispatch.hpp"
#include "kernels/spectrum/results.hpp"
#include "kernels/tangent/compound.hpp"
#include "kernels/tangent/frame.hpp"

namespace weightscape::inline WS_TARGET {

struct LoopRecorder;

// Whole and Conditional are tangent methods.
template <System S, class Whole, class Conditional>
class SpectrumCells {
  using Lane = typename S::Lane;
  using Mask = MaskOf<Lane>;
  using Vector = typename S::Vector;
  using Jacobian = typename S::Jacobian;

 public:
  using Iterated = S;
  static constexpr bool has_compiled_loop =
      !on_gpu && S::is_recordable && std::is_same_v<Whole, Compounds<S, 0>>;

  WS_INLINE SpectrumCells(const SpectrumLaunch& launch, Arena& arena, typename S::Team team)
      : launch_(launch),
        team_(team),
        system_(launch.model, arena, team),
        whole_({launch.model, launch.whole, 0, launch.frame, launch.schedule.steps}, arena, team),
        conditional_(
            {launch.model, launch.conditional, launch.model.drive, launch.frame, launch.schedule.steps},
            arena, team),
        orbit_{system_.vector(arena.on_chip()), make_jacobian(system_, arena), Lane(-1.0)},
        observers_(system_, arena),
        tallies_(arena.take<Tally<Lane>>(tally_count())),
        saved_(arena.take<Saved>(1)) {}

  struct Orbit {
    Vector x;
    Jacobian jacobian;  // of the last step
    Lane zeros;         // its zero_pattern, in the transient
  };

  // All that lasts from one segment to the next, and does not lie in the batch's memory.
  struct Saved {
    Orbit orbit;
    Observers<S> observers;
    typename Whole::Saved whole;
    typename Conditional::Saved conditional;
  };

  [[nodiscard]] WS_INLINE Saved snapshot() const {
    return {orbit_, observers_, whole_.saved, conditional_.saved};
  }

  WS_INLINE void resume(const Saved& saved) {
    const Orbit& kept = saved.orbit;
    orbit_ = {S::restored(orbit_.x, kept.x), S::restored(orbit_.jacobian, kept.jacobian), kept.zeros};
    observers_.resume(saved.observers);
    whole_.saved = saved.whole;
    conditional_.saved = saved.conditional;
  }

  WS_INLINE void run(std::int64_t index) {
    run(index, [&](std::int64_t first, int count) { iterate_segment(first, count); });
  }

  // The same, with another function in the place of iterate_segment.
  WS_INLINE void run(std::int64_t index, const auto& iterate_one) {
    assert(launch_.from < launch_.to && launch_.to <= run_end(launch_.schedule));
    const Batch<Lane> batch(launch_.model, launch_.points, index);
    const Schedule& schedule = launch_.schedule;
    const bool first_launch = launch_.from == 0;
    if (!first_launch) resume(*saved_);
    system_.load(batch, first_launch);
    whole_.load(system_, first_launch);
    conditional_.load(system_, first_launch);
    if (first_launch) start(batch);
    for (std::int64_t t = launch_.from; t < launch_.to && observers_.wants_more();) {
      const std::int64_t end = segment_end(schedule, t);
      iterate_one(t, static_cast<int>(end - t));
      observe([](auto& observer, const auto& run) { observer.after_segment(run); });
      end_segment(batch, t, end);
      t = end;
    }
    team_.sync();
    if (launch_.to == run_end(schedule)) {
      finish(batch);
    } else if (team_.rank() == 0) {
      *saved_ = snapshot();
    }
  }

  WS_INLINE void iterate_segment(std::int64_t first, int count) {
    if constexpr (HoldsFactor<S>) system_.hold();
    if constexpr (has_compiled_loop) {
      if (launch_.loop.measured != nullptr) return iterate_compiled(first, count);
    }
    if constexpr (S::spectrum_hint != no_hint) {
      if (launch_.kernel.hint == S::spectrum_hint) {
        if constexpr (in_memory<S>) {
          with_length<Lane, wide_size + 1>(system_.size(), [&](auto n) {
            iterate<(decltype(n)::value > 0), decltype(n)::value>(first, count);
          });
        } else {
          iterate<true>(first, count);
        }
        return;
      }
    }
    iterate<false>(first, count);
  }

 private:
  friend struct LoopRecorder;

  [[nodiscard]] WS_INLINE int tally_count() const {
    return launch_.whole.computed + launch_.conditional.computed;
  }

  // Calls hook(observer, run) for each.
  WS_INLINE void observe(const auto& hook) {
    const Run<S, SpectrumLaunch> run{launch_, system_, orbit_.x, tallies_, team_};
    observers_.each([&](auto& observer) { hook(observer, run); });
  }

  WS_OUTLINE void start(const Batch<Lane>& batch) {
    system_.each_variable([&](int i) { system_.put(orbit_.x, i, batch.start(i)); });
    start_jacobian(system_, orbit_.x, orbit_.jacobian);
    if (launch_.frozen) freeze_drive();
    for (int k = team_.rank(); k < tally_count(); k += team_.size()) tallies_[k].clear();
  }

  WS_INLINE void freeze_drive() {
    system_.each_variable([&](int i) {
      if (i < launch_.model.drive) system_.put(orbit_.x, i, Lane(launch_.frozen_level));
    });
  }

  // A zero in the Jacobian can kill a tangent vector, or one of its components, for good. So in the transient
  // the frame starts afresh whenever the zeros move. While they stay put, it is left to converge.
  WS_INLINE void restart_if_zeros_moved() {
    const Lane zeros = zero_pattern(system_, orbit_.jacobian);
    const Mask moved = !(zeros == orbit_.zeros);
    orbit_.zeros = zeros;
    if (any(moved)) {
      whole_.restart(moved);
      conditional_.restart(moved);
    }
  }

  template <bool Plain>
  WS_INLINE void push(const Jacobian& jacobian, int alignment) {
    whole_.template push<Plain>(system_, jacobian, alignment);
    conditional_.template push<false>(system_, jacobian, alignment);
  }

  [[nodiscard]] WS_INLINE const double* input_from(std::int64_t t) const {
    return launch_.input == nullptr ? nullptr : launch_.input + (t - launch_.from) * launch_.model.inputs;
  }

  WS_OUTLINE void iterate_compiled(std::int64_t first, int count) {
    void* state[most_loop_lanes];
    int lanes = 0;
    each_loop_lane([&](auto& lane) {
      assert(lanes < most_loop_lanes);
      state[lanes++] = &lane;
    });
    const LoopCode& code = launch_.loop;
    (first < launch_.schedule.warm_up ? code.transient : code.measured)(state, count, system_.loop_numbers(),
                                                                        input_from(first));
  }

  // Plain is the hinted loop, which has no branches for options. For a system in memory, N is then its size.
  template <bool Plain, int N = 0>
  WS_OUTLINE void iterate(std::int64_t first, int count) {
    const bool measuring = first >= launch_.schedule.warm_up;
    const double* input = Plain ? nullptr : input_from(first);
    Vector x = orbit_.x;  // a copy in registers keeps memory out of the orbit's chain
    for (int t = 1; t <= count; ++t) {
      // An interleaved step has no zeros, and neither has a hinted network that is held.
      iteration<Plain, N>(
          x, input, t == count ? Whole::interval : t & -t, measuring,
          (N == 0 && !(HoldsFactor<S> && launch_.kernel.hint == static_cast<int>(Activation::tanh))) ||
              first + t <= 2);
      if (input != nullptr) input += launch_.model.inputs;
      if (t % Whole::interval == 0 || t == count)
        rescale<Plain>(!Plain || (t & Whole::interval) == 0 || t == count);
    }
  }

  // A segment is count iterations, with a rescale after every `interval` of them and after the last. The host
  // records both to compile that loop for the study.
  template <bool Plain, int N>
  WS_INLINE void iteration(Vector& x, const double* input, int alignment, bool measuring,
                           bool may_have_zeros) {
    step<Plain, N>(x, input, alignment);
    forget_memory();
    if (!Plain && launch_.frozen) {
      freeze_drive();
      x = orbit_.x;
    }
    observe([&](auto& observer, const auto& run) { observer.template after_step<Plain>(run, measuring); });
    if (!measuring && may_have_zeros) restart_if_zeros_moved();
  }

  template <bool Plain>
  WS_INLINE void rescale(bool all) {
    whole_.template rescale<Plain>(all);
    conditional_.template rescale<false>(all);
  }

  // Every lane and mask that those two use.
  WS_INLINE void each_loop_lane(const auto& visit) {
    system_.each_loop_lane(visit);
    each_part<Lane>(orbit_.x, visit);
    each_part<Lane>(orbit_.jacobian, visit);
    visit(orbit_.zeros);
    whole_.each_loop_lane(visit);
    conditional_.each_loop_lane(visit);
    observers_.each([&](auto& observer) { observer.each_loop_lane(visit); });
  }

  // The orbit's step, and the tangent vectors' step before it. The first is one long chain of operations, so
  // the second comes after it, to fill its gaps, unless the first would overwrite the Jacobian in memory.
  template <bool Plain, int N>
  WS_INLINE void step(Vector& x, const double* input, int alignment) {
    const Jacobian before = orbit_.jacobian;
    if constexpr (N > 0) {
      conditional_.template push<false>(system_, before, alignment);
      system_.template interleaved_step<N>(
          x, orbit_.jacobian, [&](const auto& factors, const auto& finish_step) {
            whole_.template push_interleaved<N>(factors, alignment, finish_step);
          });
    } else if constexpr (in_memory<S>) {
      push<Plain>(before, alignment);
      system_.step(x, orbit_.jacobian, input);
    } else {
      if constexpr (Plain) {
        system_.template hinted_step<S::spectrum_hint>(x, orbit_.jacobian);
      } else {
        system_.step(x, orbit_.jacobian, input);
      }
      orbit_.x = x;
      if constexpr (S::dimension > small_size) forget_memory();  // or the system's numbers are spilled
      push<Plain>(before, alignment);
    }
  }

  WS_OUTLINE void end_segment(const Batch<Lane>& batch, std::int64_t begin, std::int64_t end) {
    const Schedule& schedule = launch_.schedule;
    const std::int64_t block = block_at(schedule, begin);
    const bool keeps_growth = launch_.whole.growth != nullptr || launch_.conditional.growth != nullptr;
    if (block >= 0) {
      const auto steps = static_cast<int>(end - begin);
      const bool last = end == run_end(schedule);
      whole_.inspect(system_, orbit_.jacobian, last);
      conditional_.inspect(system_, orbit_.jacobian, last);
      const bool euclidean = last || keeps_growth;
      whole_.report(tallies_, steps, euclidean);
      conditional_.report(tallies_ + launch_.whole.computed, steps, euclidean);
    }
    if (end != block_start(schedule, block + 1)) return;
    if (block < 0) {
      whole_.begin_measuring();
      conditional_.begin_measuring();
    } else {
      const std::int64_t start = block_start(schedule, block);
      const BlockWeights weights(static_cast<double>(start - schedule.warm_up),
                                 static_cast<double>(end - start));
      for (int k = team_.rank(); k < tally_count(); k += team_.size()) {
        if (keeps_growth) write_growth(launch_, batch, tallies_[k], k, block);
        tallies_[k].close_block(weights);
        if (block + 1 == schedule.blocks / 2) tallies_[k].mark_halfway();
      }
    }
    observe([&](auto& observer, const auto& run) { observer.after_block(run, block); });
  }

  WS_OUTLINE void finish(const Batch<Lane>& batch) {
    system_.each_own_variable([&](int i) {
      for (int l = 0; l < lane_count<Lane> && batch.holds(l); ++l)
        launch_.last_state[batch.row(l) * system_.size() + i] = lane_of(orbit_.x[i], l);
    });
    Findings<Lane> findings{};
    observe([&](auto& observer, const auto& run) { observer.finish(run, batch, findings); });
    if (team_.rank() == 0)
      write_results(launch_, batch, tallies_, findings, whole_.doubts(), conditional_.doubts());
  }

  const SpectrumLaunch& launch_;
  typename S::Team team_;
  S system_;
  Whole whole_;
  Conditional conditional_;
  Orbit orbit_;
  Observers<S> observers_;
  Tally<Lane>* tallies_;
  Saved* saved_;
};

// The conditional spectrum of a single variable, which has no response.
template <class Lane>
struct NoSpectrum {
  struct Saved {
  } saved;

  WS_INLINE NoSpectrum(const TangentTask& /*task*/, Arena& /*arena*/, Alone /*team*/) {}
  WS_INLINE void load(const auto& /*system*/, bool /*first_launch*/) {}
  WS_INLINE void restart(const MaskOf<Lane>& /*lanes*/) {}
  template <bool Plain>
  WS_INLINE void push(const auto& /*system*/, const auto& /*jacobian*/, int /*alignment*/) {}
  template <bool Plain>
  WS_INLINE void rescale(bool /*all*/) {}
  WS_INLINE void each_loop_lane(const auto& /*visit*/) {}
  WS_INLINE void begin_measuring() {}
  WS_INLINE void inspect(const auto& /*system*/, const auto& /*jacobian*/, bool /*last*/) {}
  WS_INLINE void report(Tally<Lane>* /*tallies*/, int /*steps*/, bool /*euclidean*/) {}
  [[nodiscard]] WS_INLINE Doubts<Lane> doubts() const { return Doubts<Lane>::none(); }
};

template <>
struct Kernels<SpectrumLaunch> {
  static constexpr int least_size = 1;
  static constexpr bool has_tangents = true;
  static constexpr int registers(int variables) { return variables <= 2 ? 2 : 1; }
  template <System S>
  using Small =
      SpectrumCells<S, Compounds<S, 0>,
                    std::conditional_t<S::dimension == 1, NoSpectrum<typename S::Lane>, Compounds<S, 1>>>;
  template <System S>
  using General = SpectrumCells<S, Frame<S>, Frame<S>>;
};

}  // namespace weightscape::inline WS_TARGET
