#pragma once

// Tangent dynamics for systems of any size: the method of Benettin, Galgani, Giorgilli and Strelcyn
// (Meccanica 15, 9, 1980), with Gaussian elimination in the place of Gram-Schmidt. The frame is kept as the L
// of a row-pivoted L U, and the pivots are the growth. Unlike an orthogonal step this is blind to the scale
// of rows, so tiny rows keep their exponents and zero rows leave exact zeros. One Gram-Schmidt at each end of
// the run turns the total into the Euclidean one.
//
// A quick frame eliminates only every few steps (elimination_interval.hpp). With a constant factor it also
// leaves out the last column, whose exponent follows from the determinant.

#include "kernels/system/factors.hpp"
#include "kernels/tangent/elimination_interval.hpp"
#include "kernels/tangent/request.hpp"
#include "kernels/tangent/tally.hpp"
#include "kernels/tangent/team_elimination.hpp"

namespace weightscape::inline WS_TARGET {

// The spectrum of some diagonal blocks of the Jacobian.
template <System S>
class Frame {
  using Lane = typename S::Lane;
  using Team = typename S::Team;
  using Mask = MaskOf<Lane>;
  using L = Limits<Lane>;
  static constexpr int held_length = held_length_of<S>;

 public:
  static constexpr int interval = 1 << 30;

  struct Saved {
    EliminationInterval<Lane> timing;
    Lane alive;                     // columns that are not 0
    Lane volume, volume_doublings;  // the diagonal factor's determinant since the last report
    Lane log_determinant;           // of the constant factor
    Lane excess;                    // nats by which the columns' growth has exceeded the determinant's
    Mask negligible, died;
    Mask cancelled, regular;  // see Doubts
    int columns;              // the later ones are 0 in every lane
    bool swapped;
  } saved;

  WS_INLINE Frame(const TangentTask& task, Arena& arena, Team team)
      : team_(team),
        factors_(task.model, blocks_of(task), arena, team),
        n_(factors_.blocks().size),
        constant_factor_(GivesFactors<S> && task.model.jacobian.constant_factor),
        knows_determinant_(constant_factor_ && task.request.blocks == 1 && task.request.computed == n_ &&
                           n_ > 1),
        by_determinant_(task.frame.quick && knows_determinant_),
        k_(task.request.computed - (by_determinant_ ? 1 : 0)),
        partial_(task.request.computed < task.request.rank),
        flat_(task.model.jacobian.flat),
        may_decouple_(task.request.may_decouple),
        may_cancel_(flat_ || (is_single<Lane> && may_decouple_)),
        perturbs_(task.frame.perturbs),
        finds_zeros_(!is_single<Lane> && task.frame.finds_zeros),
        longest_wait_(task.frame.quick ? EliminationInterval<Lane>::longest_for(constant_factor_, flat_) : 1),
        allowance_(EliminationInterval<Lane>::allowance(static_cast<double>(task.steps))),
        capacity_(task.request.computed),
        pitch_(pitch_for(task.model)),
        buffers_{take_frame(task.model, arena.on_chip()), arena.take<Lane>(n_ * capacity_)},
        terms_(arena.take<Lane>(finds_zeros_ ? n_ * (capacity_ + 1) : 0)),
        multiplier_(arena.take<Lane>(2 * n_)),
        growth_(arena.on_chip().take<Lane>(capacity_)),
        doublings_(arena.on_chip().take<Lane>(capacity_)),
        pivot_rows_(arena.on_chip().take<std::uint8_t>(HoldsFactor<S> ? capacity_ : 0)) {
    assert(capacity_ <= n_);
  }

  WS_OUTLINE void load(const S& system, bool first_launch) {
    if (!first_launch) return;
    const Mask none = every_lane<Lane>(false);
    saved = {EliminationInterval<Lane>::cautious(),
             Lane(k_),
             Lane(1.0),
             Lane(0.0),
             Lane(0.0),
             Lane(0.0),
             none,
             none,
             none,
             none,
             k_,
             false};
    factors_.load(system);
    for (int i = team_.rank(); finds_zeros_ && i < n_ * (capacity_ + 1); i += team_.size())
      terms_[i] = Lane(0.0);
    clear();
    if constexpr (GivesFactors<S>) {
      if (n_ > 0 && constant_factor_) examine_constant_factor(system);
    }
    each_entry(capacity_, [&](int i, int j) { frame()(i, j) = work()(i, j) = Lane(0.0); });
  }

  WS_OUTLINE void restart(const Mask& lanes) {
    saved.negligible = saved.negligible & !lanes;
    saved.cancelled = saved.cancelled & !lanes;
    saved.timing.rounding = only_where(!lanes, saved.timing.rounding);
    saved.alive = select(lanes, Lane(k_), saved.alive);
    saved.columns = k_;
    each_entry(k_, [&](int i, int j) {
      frame()(i, j) = select(lanes, Lane(start(i, j)), frame()(i, j));
      if (finds_zeros()) terms()(i, j) = only_where(!lanes, terms()(i, j));
    });
  }

  // For the alignment, see EliminationInterval.
  template <bool Plain>
  WS_INLINE void push(const S& system, const typename S::Jacobian& jacobian, int alignment) {
    if (n_ == 0) return;
    if constexpr (in_memory<S>) {
      with_length<Lane>(n_, [&](auto n) { push_columns<decltype(n)::value>(system, jacobian, alignment); });
    } else {
      push_columns<0>(system, jacobian, alignment);
    }
  }

  // The same as the work within a system's interleaved_step, which it finishes between its columns. Each
  // column is eliminated as it is formed.
  template <int N, class Finish>
  WS_INLINE void push_interleaved(const JacobianFactors<Lane>& factors, int alignment,
                                  const Finish& finish_step) {
    const Columns<Lane> from{frame().data, N, N};
    const Columns<Lane> to{work().data, N, N};
    const Look look = look_at<N, true>(factors, alignment);
    const bool deep = any(look.deep & look.due);
    const bool at_once = any(look.due) && !deep;
    Eliminator<N, false, Lane, Team> eliminator(
        {to, N - 1, look.due, nullptr, false, multiplier_, growth_, doublings_}, team_);
    typename decltype(eliminator)::PivotRows rows;
    constexpr int groups = N / 2;
    for (int j = 0; j < N - 1; ++j) {
      for_each_index<groups>([&](auto group) {
        constexpr int g = decltype(group)::value;
        if (j == g * (N - 1) / groups)
          finish_step(Index<g * N / groups>{}, Index<(g + 1) * N / groups - g * N / groups>{});
      });
      forget_memory();
      Pack<Lane, N> x;
      product_tile<N, 1, Lane>(factors.matrix, from, factors.scale, 0, j,
                               [&](int i, int /*column*/, Lane entry) { x[i] = entry; });
      if (at_once) {
        eliminator.take(j, x, rows);
      } else {
        unpack(x, &to(0, j));
      }
    }
    saved.swapped = !saved.swapped;
    if (at_once) account_for(eliminator.found(), look.due);
    if (deep) settle<N>(look.due, factors.depth);
  }

  template <bool Plain>
  WS_INLINE void rescale(bool /*all*/) {}
  WS_INLINE void inspect(const S& /*system*/, const typename S::Jacobian& /*jacobian*/, bool /*last*/) {}

  WS_OUTLINE void begin_measuring() {
    if (n_ == 0) return;
    team_.sync();
    for (int j = team_.rank(); j < k_; j += team_.size()) {
      Mask dead = every_lane<Lane>(true);
      for (int i = 0; i < n_; ++i) dead = dead & (frame()(i, j) == Lane(0.0));
      for (int i = 0; i < n_; ++i) frame()(i, j) = select(dead, Lane(start(i, j)), frame()(i, j));
    }
    saved.alive = Lane(k_);
    saved.columns = k_;
    saved.died = every_lane<Lane>(false);
    saved.timing.rounding = only_where(saved.timing.rounding == Lane(infinity), saved.timing.rounding);
    if (perturbs_) perturb();
    measure_lengths();
    clear(true);
  }

  WS_OUTLINE void report(Tally<Lane>* tallies, int steps, bool euclidean) {
    if (n_ == 0) return;
    if (euclidean) measure_lengths();
    team_.sync();
    for (int j = team_.rank(); j < k_; j += team_.size()) {
      doublings_[j] = log_growth(j, euclidean ? multiplier_[j] : Lane(1.0));
      tallies[j].add(doublings_[j]);
    }
    team_.sync();
    if (knows_determinant_) {
      Lane columns(0.0);
      for (int j = 0; j < k_; ++j) columns = columns + doublings_[j];
      const Lane all = mul_add(saved.log_determinant, Lane(steps),
                               mul_add(saved.volume_doublings, Lane(ln2), logarithm(saved.volume)));
      if (!by_determinant_) {
        saved.excess = saved.excess + (columns - all);
      } else if (team_.rank() == k_ % team_.size()) {
        tallies[k_].add(select(columns == Lane(-infinity), columns, all - columns));
      }
    }
    clear(euclidean);
    if (perturbs_) perturb();
  }

  // A column that dies after losing a negligible entry may have a survivor that only further columns would
  // show.
  [[nodiscard]] WS_INLINE Doubts<Lane> doubts() const {
    // Once columns have died in sparse wiring, single precision's rounding soon grows too large to be
    // noticed.
    const Mask cancelled =
        saved.cancelled |
        (saved.died & every_lane<Lane>(is_single<Lane> && flat_ && may_decouple_ && k_ > 1));
    // Without zeros, all the columns together grow as the determinant does. The rest is their rounding.
    const Lane excess = magnitude(saved.excess);
    return {saved.timing.rounding + only_where(saved.regular & (excess < Lane(infinity)), excess), cancelled,
            Mask(saved.negligible & saved.died), Mask(saved.negligible & every_lane<Lane>(may_decouple_)),
            saved.regular};
  }

 private:
  WS_INLINE static BlockSelection blocks_of(const TangentTask& task) {
    const SpectrumRequest& request = task.request;
    assert(request.computed == 0 ||
           (request.variables == nullptr) == is_contiguous(request, task.first, task.model));
    return {task.first, request.computed == 0 ? 0 : request.size, request.variables, request.block_of};
  }

  // Entry i of the vector from which column j starts. It lies within one block, and so stays there.
  [[nodiscard]] WS_INLINE double start(int i, int j) const {
    return factors_.blocks().in_one_block(i, n_ + j) ? general_position(i, j) : 0;
  }

  WS_INLINE static int pitch_for([[maybe_unused]] const Model& model) {
    if constexpr (HoldsFactor<S>) return S::pitch(model);
    return 0;
  }

  // With a pitch, each entry lies where it would in a vector of all the variables.
  WS_INLINE Lane* take_frame([[maybe_unused]] const Model& model, Arena& arena) const {
    if constexpr (HoldsFactor<S>)
      arena.take<Lane>(n_ == 0 ? 0 : factors_.blocks().first, S::alignment(model));
    return arena.take<Lane>((HoldsFactor<S> ? pitch_ : n_) * capacity_);
  }

  [[nodiscard]] WS_INLINE Columns<Lane> frame() const {
    if constexpr (HoldsFactor<S>) return {buffers_[0], n_, capacity_, pitch_};
    return {saved.swapped ? buffers_[1] : buffers_[0], n_, capacity_};
  }
  [[nodiscard]] WS_INLINE Columns<Lane> work() const {
    return {!HoldsFactor<S> && saved.swapped ? buffers_[0] : buffers_[1], n_, capacity_};
  }

  [[nodiscard]] WS_INLINE bool finds_zeros() const {
    return !is_single<Lane> && !HoldsFactor<S> && finds_zeros_;
  }
  [[nodiscard]] WS_INLINE Columns<Lane> terms() const { return {terms_, n_, capacity_}; }

  // Unrolled, where n or a bound on it is known.
  WS_INLINE static void each_row(int n, const auto& body) {
    WS_UNROLL
    for (int i = 0; i < (held_length > 0 ? held_length : n); ++i) {
      if (i < n) body(i);
    }
  }

  template <class Body>
  WS_INLINE void each_entry(int columns, const Body& body) const {
    team_.sync();
    WS_ROLLED
    for (int j = team_.rank(); j < columns; j += team_.size()) {
      WS_ROLLED
      for (int i = 0; i < n_; ++i) body(i, j);
    }
    team_.sync();
  }

  // Its own pivots give its determinant, and show how nearly its columns depend on each other.
  WS_INLINE void examine_constant_factor(const S& system) {
    each_entry(capacity_, [&](int i, int j) { frame()(i, j) = factors_.constant(system, i, j); });
    eliminate_all(capacity_);
    for (int j = 0; knows_determinant_ && j < n_; ++j)
      saved.log_determinant = saved.log_determinant + log_growth(j, Lane(1.0));
    Lane highest = doublings_[0];
    Lane lowest = highest;
    for (int j = 1; j < k_; ++j) {
      highest = max(highest, doublings_[j]);
      lowest = min(lowest, doublings_[j]);
    }
    saved.timing.know_constant_factor(highest - lowest);
    const Lane last = doublings_[capacity_ - 1];
    const Lane spread = min(lowest, last) - max(highest, last);
    saved.regular = every_lane<Lane>(capacity_ == n_) & (Lane(regular_share<Lane>) < bounded_power(spread));
    clear();
  }

  // Gives every variable a small part in each column, from which a faster growth would soon take over.
  WS_OUTLINE void perturb() {
    team_.sync();
    for (int j = team_.rank(); j < k_; j += team_.size()) {
      Lane least(0.0);
      for (int i = 0; i < n_; ++i) least = max(least, magnitude(frame()(i, j)) * Lane(two_to(-12)));
      for (int i = 0; i < n_; ++i)
        frame()(i, j) = select(magnitude(frame()(i, j)) < least, least * Lane(start(i, j)), frame()(i, j));
    }
    team_.sync();
  }

  [[nodiscard]] WS_INLINE Lane log_growth(int j, const Lane& length) const {
    return mul_add(doublings_[j], Lane(ln2), logarithm(growth_[j] * length));
  }

  // Growth counts from here, and from the columns' lengths if they have just been measured.
  WS_INLINE void clear(bool from_lengths = false) {
    team_.sync();
    for (int j = team_.rank(); j < capacity_; j += team_.size()) {
      growth_[j] = from_lengths && j < k_ ? Lane(1.0) / max(Lane(L::epsilon), multiplier_[j]) : Lane(1.0);
      doublings_[j] = Lane(0.0);
    }
    saved.volume = Lane(1.0);
    saved.volume_doublings = Lane(0.0);
    team_.sync();
  }

  struct Look {
    Mask due, deep;
  };

  // Takes a step's diagonal factor into the volume, and finds the lanes that must be eliminated after it.
  template <int N, bool Plain = false>
  WS_INLINE Look look_at(const JacobianFactors<Lane>& factors, int alignment) {
    const Lane* scale = factors.scale;
    const int n = N > 0 ? N : n_;
    Lane depths(0.0);
    WS_ROLLED
    for (int i = 0; factors.may_be_deep && i < n; ++i) depths = depths + factors.depth[i];
    const Mask deep = depths < Lane(0.0);
    if (!Plain && partial_) saved.negligible = saved.negligible | deep;
    if (Plain || knows_determinant_) grow_volume(scale, n, depths);
    const auto size = [&](int i) { return Plain ? scale[i] : magnitude(scale[i]); };
    Lane largest(1 / 256.0);
    each_row(n, [&](int i) { largest = max(largest, size(i)); });
    const Lane weak = largest * Lane(EliminationInterval<Lane>::weak_scale);
    Lane strong(0.0);
    each_row(n, [&](int i) { strong = strong + only_where(weak <= size(i), Lane(1.0)); });
    // Only an elimination counts a row's depth. In sparse wiring a column may lie wholly in such rows.
    const Mask due =
        saved.timing.step(alignment) | (strong < saved.alive) | (deep & every_lane<Lane>(may_decouple_));
    return {due, deep};
  }

  template <int N>
  WS_OUTLINE void push_columns(const S& system, const typename S::Jacobian& jacobian, int alignment) {
    const int n = N > 0 ? N : n_;
    team_.sync();
    const JacobianFactors<Lane> factors = factors_.at(system, jacobian);
    const Lane* scale = factors.scale;
    const Look look = look_at<N>(factors, alignment);
    if (factors.diagonal_first) {
      WS_ROLLED
      for (int j = team_.rank(); j < saved.columns; j += team_.size()) {
        each_row(n, [&](int i) { frame()(i, j) = frame()(i, j) * scale[i]; });
        for (int i = 0; finds_zeros() && i < n; ++i) terms()(i, j) = terms()(i, j) * magnitude(scale[i]);
      }
    } else {
      map_frame<N>(system, factors.matrix, scale);
    }
    if (any(look.due)) settle<N>(look.due, any(look.deep & look.due) ? factors.depth : nullptr);
    if (factors.diagonal_first) map_frame<N>(system, factors.matrix, nullptr);
  }

  template <int N>
  WS_INLINE void map_frame(const S& system, Block<Lane> matrix, const Lane* scale) {
    team_.sync();
    if constexpr (HoldsFactor<S>) {
      system.multiply_in_place(frame(), saved.columns, factors_.blocks().first, scale);
    } else if (finds_zeros()) {
      multiply_with_terms(matrix, frame(), scale, work(), terms(), saved.columns, team_);
    } else {
      multiply<N>(matrix, frame(), scale, work(), saved.columns, team_);
    }
    saved.swapped = !saved.swapped;
    team_.sync();
  }

  template <int N>
  WS_INLINE Pivots<Lane> eliminate(Elimination<Lane> task) {
    if constexpr (held_length > 0) {
      if (task.depth == nullptr)
        return TeamEliminator<S::rows, S::threads, Lane, Team>(task, pivot_rows_, team_).run();
    }
    if constexpr (HoldsFactor<S>) return eliminate_apart(task, team_);
    if (task.depth == nullptr && !finds_zeros()) return eliminate_with<N, false>(task, team_);
    if (finds_zeros()) task.terms = terms_;
    if (task.depth == nullptr) task.depth = terms_ + n_ * capacity_;
    const Pivots<Lane> pivots = eliminate_with<0, true>(task, team_);
    if (finds_zeros()) each_entry(task.count, [&](int i, int j) { terms()(i, j) = Lane(0.0); });
    return pivots;
  }

  template <int N>
  WS_INLINE void settle(const Mask& due, const Lane* depth) {
    account_for(
        eliminate<N>({frame(), saved.columns, due, depth, partial_, multiplier_, growth_, doublings_}), due);
  }

  WS_INLINE void account_for(const Pivots<Lane>& pivots, const Mask& due) {
    if (may_cancel_) {
      constexpr double suspect = regular_share<Lane> / (is_single<Lane> ? 16 : 1);
      saved.cancelled =
          saved.cancelled | (due & (pivots.lowest < max(Lane(1.0), pivots.highest) * Lane(suspect)));
    }
    if (longest_wait_ > 1) {
      // With flat pieces columns may rightly die, but a rank that drops unseen leaves a pivot of noise
      // instead.
      const Mask unaccountable =
          flat_ ? pivots.lowest * Lane(1 / (1024 * L::epsilon)) < pivots.highest : pivots.alive < saved.alive;
      saved.timing.learn(due, pivots, unaccountable, allowance_, longest_wait_);
    }
    saved.alive = select(due, pivots.alive, saved.alive);
    saved.negligible = saved.negligible | pivots.negligible;
    saved.died = saved.died | (saved.alive < Lane(k_));
    if (!any(saved.alive == Lane(saved.columns))) drop_dead_columns();
  }

  WS_OUTLINE void drop_dead_columns() {
    for (; saved.columns > 0; --saved.columns) {
      Mask alive = every_lane<Lane>(false);
      WS_ROLLED
      for (int i = 0; i < n_; ++i) alive = alive | !(frame()(i, saved.columns - 1) == Lane(0.0));
      if (any(alive)) break;
      for (int i = team_.rank(); !HoldsFactor<S> && i < n_; i += team_.size())
        work()(i, saved.columns - 1) = Lane(0.0);
    }
  }

  // Powers of two change no bits, so they are taken out after each factor only if the product needs that.
  WS_INLINE void grow_volume(const Lane* scale, int n, const Lane& depths) {
    const auto renormalise = [&](const Lane& volume) {
      const Lane doublings = binary_exponent(volume);
      saved.volume = volume * power_of_two(-doublings);
      saved.volume_doublings = saved.volume_doublings + doublings;
    };
    constexpr int headroom = L::bias - 32;
    Lane volume = saved.volume * Lane(two_to(headroom));
    each_row(n, [&](int i) { volume = volume * scale[i]; });
    volume = magnitude(volume);
    const Mask in_range = (Lane(L::least_normal) <= volume) & (volume < Lane(two_to(L::bias - 1)));
    if (any((Lane(0.0) < saved.volume) & !in_range)) {
      WS_ROLLED
      for (int i = 0; i < n; ++i) renormalise(saved.volume * magnitude(scale[i]));
    } else {
      renormalise(volume);
      saved.volume_doublings = saved.volume_doublings - Lane(headroom);
    }
    saved.volume_doublings = saved.volume_doublings + depths;
  }

  WS_INLINE void eliminate_all(int columns) {
    eliminate<0>(
        {frame(), columns, every_lane<Lane>(true), nullptr, false, multiplier_, growth_, doublings_});
  }

  [[nodiscard]] WS_INLINE Lane dot(int a, int b) const {
    Lane sum(0.0);
    for (int i = 0; i < n_; ++i) sum = mul_add(work()(i, a), work()(i, b), sum);
    return sum;
  }

  // Leaves in multiplier_ each column's distance from the span of those before it.
  WS_OUTLINE void measure_lengths() {
    eliminate_all(k_);
    each_entry(k_, [&](int i, int j) { work()(i, j) = frame()(i, j); });
    for (int column = 0; column < k_; ++column) {
      const Lane square = dot(column, column);
      if (team_.rank() == 0) multiplier_[column] = square_root(square);
      const Lane inverse = select(square == Lane(0.0), square, Lane(1.0) / square);
      for (int j = column + 1 + team_.rank(); j < k_; j += team_.size()) {
        const Lane overlap = dot(column, j) * inverse;
        for (int i = 0; i < n_; ++i) work()(i, j) = mul_add(-overlap, work()(i, column), work()(i, j));
      }
      team_.sync();
    }
  }

  Team team_;
  typename FactorsOf<S>::Type factors_;
  int n_;
  bool constant_factor_, knows_determinant_, by_determinant_;
  int k_;
  bool partial_, flat_, may_decouple_, may_cancel_, perturbs_, finds_zeros_;
  int longest_wait_;
  double allowance_;
  int capacity_, pitch_;
  Lane* buffers_[2];
  Lane* terms_;  // see cancellation.hpp; then a column of zeros, to serve as depths
  Lane* multiplier_;
  Lane *growth_, *doublings_;  // each column has grown by growth * 2^doublings since the last report
  std::uint8_t* pivot_rows_;
};

}  // namespace weightscape::inline WS_TARGET
