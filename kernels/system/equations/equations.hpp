#pragma once

#include "kernels/dispatch.hpp"
#include "kernels/system/equations/call.hpp"
#include "kernels/system/network/equation.hpp"

namespace weightscape::inline WS_TARGET {

// What a compiled step reads, and the moduli of its angles, in a batch's memory.
template <class Lane>
class StepNumbers {
 public:
  WS_INLINE StepNumbers(const Model& model, Arena& arena)
      : form_(model.equations),
        moduli_(form_.has_angles ? model.size : 0),
        values_(arena.take<Lane>(form_.numbers + moduli_)) {}

  template <class Source, class Team>
  WS_OUTLINE void load(const Source& batch, Team team) const {
    const int n = batch.model().neurons;
    team.sync();
    for (int k = team.rank(); k < form_.numbers + moduli_; k += team.size()) {
      const int slot = form_.slots[k];
      values_[k] = slot < 0                    ? Lane(0.0)
                   : slot < form_.weight_slots ? weight_in(batch, slot / n, slot % n)
                                               : batch.number(slot);
    }
    team.sync();
  }

  [[nodiscard]] WS_INLINE const EquationsForm& form() const { return form_; }
  [[nodiscard]] WS_INLINE const Lane* values() const { return values_; }
  [[nodiscard]] WS_INLINE const Lane* moduli() const {
    return moduli_ == 0 ? nullptr : values_ + form_.numbers;
  }

 private:
  const EquationsForm& form_;
  int moduli_;
  Lane* values_;
};

template <class Lane, int N>
class SmallEquations : public InRegisters<Lane, N> {
 public:
  using Vector = Pack<Lane, N>;
  using Jacobian = Square<Lane, N>;  // column by column
  static constexpr bool is_recordable = true;
  static constexpr bool compiled_at_run_time = true;

  WS_INLINE SmallEquations(const Model& model, Arena& arena, Alone team)
      : InRegisters<Lane, N>(model, arena, team), numbers_(model, arena) {}

  template <class Source>
  WS_INLINE void load(const Source& batch, bool first_launch) {
    if (first_launch) numbers_.load(batch, Alone{});
    WS_UNROLL
    for (int k = 0; on_gpu && k < held_numbers; ++k)
      held_[k] = k < numbers_.form().numbers ? numbers_.values()[k] : Lane(0.0);
  }

  WS_INLINE void step(Vector& x, Jacobian& jacobian, const double* input) const {
    call<true>(x, jacobian, input);
  }
  WS_INLINE void advance(Vector& x, const double* input) const {
    Jacobian unused;
    call<false>(x, unused, input);
  }

  WS_INLINE static void each_loop_lane(const auto& /*visit*/) {}
  [[nodiscard]] WS_INLINE const Lane* loop_numbers() const { return numbers_.values(); }

  WS_INLINE static const Lane& entry(const Jacobian& jacobian, int i, int j) { return jacobian[j][i]; }
  WS_INLINE static void start_jacobian(Jacobian& jacobian) {
    jacobian = Jacobian(0.0);
    WS_UNROLL
    for (int i = 0; i < N; ++i) jacobian[i][i] = Lane(1.0);
  }
  [[nodiscard]] WS_INLINE const Lane* moduli() const { return numbers_.moduli(); }

 private:
  template <bool WithJacobian>
  WS_INLINE void call(Vector& x, Jacobian& jacobian, const double* input) const {
#ifdef __CUDA_ARCH__
    mark_step<WithJacobian>(x, jacobian, held_, numbers_.values(), input);
#else
    call_step<WithJacobian ? Gap::step : Gap::advance>(numbers_.form().code, &x[0], &jacobian[0][0],
                                                       numbers_.values(), input);
#endif
  }

  StepNumbers<Lane> numbers_;
  Pack<Lane, on_gpu ? held_numbers : 1> held_;
};

// One thread of a team takes the step, and all share the tangent vectors.
template <class Lane, class Team>
class LargeEquations : public InMemory<Lane, Team> {
  using Base = InMemory<Lane, Team>;

 public:
  using Base::n;
  using Base::team;
  static constexpr bool compiled_at_run_time = true;

  WS_INLINE LargeEquations(const Model& model, Arena& arena, Team team)
      : Base(model, arena, team), numbers_(model, arena) {}

  template <class Source>
  WS_INLINE void load(const Source& batch, bool first_launch) const {
    if (first_launch) numbers_.load(batch, team);
  }

  WS_INLINE void step(Lane* x, Lane* jacobian, const double* input) const {
    call<Gap::step>(x, jacobian, input);
  }
  WS_INLINE void advance(Lane* x, const double* input) const { call<Gap::advance>(x, x, input); }
  WS_INLINE void filter(Lane* x, const double* input) const { call<Gap::filter>(x, nullptr, input); }

  // Column by column.
  [[nodiscard]] WS_INLINE Lane* make_jacobian(Arena& arena) const { return arena.take<Lane>(n * n); }
  [[nodiscard]] WS_INLINE const Lane& entry(const Lane* jacobian, int i, int j) const {
    return jacobian[j * n + i];
  }
  WS_INLINE void start_jacobian(Lane* jacobian) const {
    for (int e = team.rank(); e < n * n; e += team.size()) jacobian[e] = Lane(e % (n + 1) == 0 ? 1.0 : 0.0);
    team.sync();
  }
  [[nodiscard]] WS_INLINE const Lane* moduli() const { return numbers_.moduli(); }

 private:
  template <Gap Which>
  WS_INLINE void call(Lane* x, Lane* jacobian, const double* input) const {
    team.sync();
    if (team.rank() == 0) call_step<Which>(numbers_.form().code, x, jacobian, numbers_.values(), input);
    team.sync();
  }

  StepNumbers<Lane> numbers_;
};

// The variants in which equations are compiled. See OneVariant.
struct Compiled {
  // A call is a barrier to a CPU's overlapping of steps, so each does more.
  static constexpr int widening = 2;
  template <class Lane, class Team>
  using General = LargeEquations<Lane, Team>;

  template <template <int> class LaneFor, int LeastSize, class Visitor>
  static void visit_small(const Model& model, const Visitor& visitor) {
    with_small_size<LeastSize>(model.size, [&](auto size) {
      constexpr int n = decltype(size)::value;
      visitor(Tag<SmallEquations<LaneFor<n>, n>>{});
    });
  }
};

}  // namespace weightscape::inline WS_TARGET
