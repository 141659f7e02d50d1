#pragma once

// Tangent dynamics without orthogonalisation, for systems in registers. The sum of the k largest exponents is
// the growth rate of one vector under the k-th compound of the Jacobian, the matrix of its k x k minors. If
// the Jacobian is a constant matrix times a diagonal one, so is each compound. Allen and Bridges, Numer.
// Math. 92, 197 (2002); docs/numerics.md has the equations.

#include "kernels/system/system.hpp"
#include "kernels/tangent/request.hpp"
#include "kernels/tangent/tally.hpp"
#include "kernels/tangent/volume.hpp"

namespace weightscape::inline WS_TARGET {

// One Item<1> ... Item<K>, visited in that order.
template <template <int> class Item, int K>
struct Orders : Orders<Item, K - 1> {
  Item<K> item;

  template <int Order>
  WS_INLINE Item<Order>& at() {
    return static_cast<Orders<Item, Order>&>(*this).item;
  }
};

template <template <int> class Item>
struct Orders<Item, 0> {};

// The spectrum of one diagonal block of the Jacobian, among the variables from First on. The others' rows are
// taken as 0, which adds exponents of -inf that nobody asks for.
template <System S, int First>
class Compounds {
  using Lane = typename S::Lane;
  using Jacobian = typename S::Jacobian;
  static constexpr int n = S::dimension - First;
  static constexpr bool factored = S::constant_factor;
  template <int K>
  using VolumeOf = Volume<Lane, n, K>;
  // Constant compounds are kept, but for the one that a GPU thread has no registers for. At four variables a
  // CPU keeps the first too, or it would spill the matrix to share it with the orbit's step.
  WS_INLINE static constexpr bool kept(int k) {
    if (!factored || k == n) return false;
    return n == 4 ? !on_gpu || k == 3 : k > 1;
  }
  template <int K>
  using CompoundOf = std::conditional_t<kept(K), typename VolumeOf<K>::Matrix, Index<K>>;

 public:
  static constexpr int interval = Range<Lane>::interval;

  struct Saved {
    Orders<VolumeOf, n> volumes;
    RangeFlags<Lane> flags;
  } saved;

  WS_INLINE Compounds(const TangentTask& task, Arena& arena, Alone /*team*/)
      : logs_(arena.take<Logarithms>(1)),
        computed_(task.request.computed),
        outside_(task.request.outside >> First),
        exact_zeros_(task.model.jacobian.piecewise && factored),
        flat_(task.model.jacobian.flat),
        may_decouple_(task.request.may_decouple),
        has_true_zeros_(exact_zeros_ || flat_ || (may_decouple_ && task.request.rank < task.request.size)) {
    assert(computed_ <= n && task.request.blocks <= 1 && task.model.size == S::dimension);
  }

  WS_OUTLINE void load(const S& system, bool first_launch) {
    each_volume([&](auto& volume, auto order) {
      constexpr int k = decltype(order)::value;
      if constexpr (kept(k)) compounds_->template at<k>() = volume.compound(constant_block(system));
      if constexpr (factored && k == n)
        logs_->determinant = logarithm(magnitude(volume.compound(constant_block(system))[0][0]));
      if (!first_launch) return;
      volume = {typename VolumeOf<k>::Vector(1.0), Lane(0.0)};
      logs_->norms[k - 1] = Lane(0.0);
    });
    if (!first_launch) return;
    const MaskOf<Lane> none = every_lane<Lane>(false);
    saved.flags = {none, none, none};
    logs_->regular = none;
    if constexpr (factored) {
      if (computed_ > 0) logs_->regular = is_far_from_singular(constant_block(system), outside_);
    }
  }

  WS_OUTLINE void restart(MaskOf<Lane> lanes) {
    each_volume([&](auto& volume, auto /*order*/) { volume.restart(lanes, outside_); });
    saved.flags.negligible = saved.flags.negligible & !lanes;
    saved.flags.lost = saved.flags.lost & !lanes;
    saved.flags.cancelled = saved.flags.cancelled & !lanes;
  }

  template <bool Plain>
  WS_INLINE void push(const S& system, const Jacobian& jacobian, int /*alignment*/) {
    if (!Plain && computed_ == 0) return;
    if constexpr (factored) {
      Pack<Lane, n> diagonal = tail<First>(jacobian);
      if (!Plain && outside_ != 0) {
        WS_UNROLL
        for (int i = 0; i < n; ++i) {
          if (is_outside(i)) diagonal[i] = Lane(0.0);
        }
      }
      const bool last = Plain || !system.diagonal_first();
      if (!last) scale_by<Plain>(diagonal);
      each_volume<Plain>([&](auto& volume, auto order) {
        constexpr int k = decltype(order)::value;
        if constexpr (kept(k)) {
          volume.minors = product(compounds_->template at<k>(), volume.minors);
        } else if constexpr (k < n) {
          volume.map_by(constant_block(system));
        }
        if (last && n > 4) volume.scale_by(diagonal);  // before it leaves the registers
      });
      if (last && n <= 4) scale_by<Plain>(diagonal);
    } else {
      const Square<Lane, n> matrix = masked_block(system, jacobian);
      each_volume([&](auto& volume, auto /*order*/) { volume.map_by(matrix); });
    }
  }

  // The determinant shrinks fastest, and is rescaled even when the others need not be.
  template <bool Plain>
  WS_INLINE void rescale(bool all) {
    each_volume<Plain>([&](auto& volume, auto order) {
      constexpr int k = decltype(order)::value;
      if (!all && k < n) return;
      if (!Plain && (!factored || k < n) && has_true_zeros_) volume.watch(flat_, saved.flags);
      volume.rescale(!Plain && exact_zeros_, saved.flags);
    });
  }

  WS_INLINE void each_loop_lane(const auto& visit) {
    each_volume([&](auto& volume, auto /*order*/) {
      each_part<Lane>(volume.minors, visit);
      visit(volume.halvings);
    });
    visit(saved.flags.negligible);
    visit(saved.flags.lost);
    visit(saved.flags.cancelled);
  }

  WS_OUTLINE void begin_measuring() {
    // A determinant has no direction to keep, and may have died in the transient.
    if (computed_ == n) saved.volumes.template at<n>().restart(every_lane<Lane>(true), outside_);
    const Pack<Lane, n> norms = log_norms();
    each_volume([&](auto& volume, auto order) {
      volume.report(norms[decltype(order)::value - 1], logs_->norms[decltype(order)::value - 1]);
    });
  }

  // Gives up where minors cannot be trusted, in any block that zeros could leave. With a constant factor that
  // depends on the factor alone. Otherwise it is sampled at the end of each segment.
  WS_OUTLINE void inspect(const S& system, const Jacobian& jacobian, bool last) {
    if (may_decouple_ && !has_true_zeros_) {
      each_volume([&](auto& volume, auto /*order*/) {
        saved.flags.negligible = saved.flags.negligible | volume.has_negligible_minor(outside_);
      });
    }
    if constexpr (n >= 3) {
      if (computed_ < 3 || (factored && !last)) return;
      const Square<Lane, n> matrix = masked_block(system, jacobian);
      for_each_index<1 << n>([&](auto index) {
        constexpr unsigned set = decltype(index)::value;
        if constexpr (members(set) >= 3) {
          if (members(set) <= computed_) saved.flags.lost = saved.flags.lost | cofactors_cancel<set>(matrix);
        }
      });
    }
  }

  WS_OUTLINE void report(Tally<Lane>* tallies, int steps, bool /*euclidean*/) {
    if (computed_ == 0) return;
    const Pack<Lane, n> norms = log_norms();
    Lane before(0.0);
    each_volume([&](auto& volume, auto order) {
      constexpr int k = decltype(order)::value;
      Lane growth = volume.report(norms[k - 1], logs_->norms[k - 1]);
      if constexpr (factored && k == n) growth = mul_add(logs_->determinant, Lane(steps), growth);
      RangeFlags<Lane>& flags = saved.flags;
      flags.lost = flags.lost | !(growth < Lane(infinity)) | (flags.negligible & (growth == Lane(-infinity)));
      growth = select(before == Lane(-infinity), before, growth);
      tallies[k - 1].add(select(growth == Lane(-infinity), growth, growth - before));
      before = growth;
    });
  }

  // Volumes that have settled in different parts of a system need not lie within each other, so their ratios
  // mean nothing. Only a whole frame is safe then.
  [[nodiscard]] WS_INLINE Doubts<Lane> doubts() const {
    const RangeFlags<Lane>& flags = saved.flags;
    return {select(flags.lost, Lane(infinity), Lane(0.0)), flags.cancelled,
            MaskOf<Lane>(flags.negligible & every_lane<Lane>(may_decouple_)), every_lane<Lane>(false),
            logs_->regular};
  }

 private:
  [[nodiscard]] WS_INLINE bool is_outside(int i) const { return ((outside_ >> i) & 1U) != 0; }

  template <bool All = false, class Body>
  WS_INLINE void each_volume(const Body& body) {
    for_each_index<n + 1, 1>([&](auto order) {
      constexpr int k = decltype(order)::value;
      if (All || k <= computed_) body(saved.volumes.template at<k>(), order);
    });
  }

  // Together, to hide the logarithm's latency.
  WS_INLINE Pack<Lane, n> log_norms() {
    Pack<Lane, n> squares(1.0);
    each_volume([&](auto& volume, auto order) {
      squares[decltype(order)::value - 1] = volume.square_norm(outside_);
    });
    return logarithm(squares) * Pack<Lane, n>(0.5);
  }

  WS_INLINE static Square<Lane, n> constant_block(const S& system) {
    Square<Lane, n> matrix;
    WS_UNROLL
    for (int i = 0; i < n; ++i) {
      WS_UNROLL
      for (int j = 0; j < n; ++j) matrix[i][j] = system.constant(First + i, First + j);
    }
    return matrix;
  }

  template <bool Plain>
  WS_INLINE void scale_by(const Pack<Lane, n>& diagonal) {
    each_volume<Plain>([&](auto& volume, auto /*order*/) { volume.scale_by(diagonal); });
  }

  // The matrix whose minors are taken, with zeros in the rows outside the block.
  [[nodiscard]] WS_INLINE Square<Lane, n> masked_block(const S& system, const Jacobian& jacobian) const {
    Square<Lane, n> matrix;
    if constexpr (factored) {
      matrix = constant_block(system);
    } else {
      const Square<Lane, n + First> whole = jacobian_matrix(system, jacobian);
      WS_UNROLL
      for (int i = 0; i < n; ++i) matrix[i] = tail<First>(whole[First + i]);
    }
    WS_UNROLL
    for (int i = 0; i < n; ++i) {
      if (is_outside(i)) matrix[i] = Pack<Lane, n>(0.0);
    }
    return matrix;
  }

  // Needed only between segments, so they stay out of the registers.
  struct Logarithms {
    Lane norms[n];
    Lane determinant;      // of the constant factor
    MaskOf<Lane> regular;  // see Doubts
  };

  Logarithms* logs_;
  int computed_;
  unsigned outside_;
  bool exact_zeros_, flat_, may_decouple_;
  bool has_true_zeros_;  // minors may rightly be 0
  ThreadStorage<Orders<CompoundOf, n>, S::spills> compounds_;
};

}  // namespace weightscape::inline WS_TARGET
