#pragma once

// Tangent dynamics without orthogonalisation, for small networks. The sum of the k largest exponents is the
// growth rate of one vector under the k-th compound of the Jacobian, the matrix of its k x k minors.
// Where A = 0 that compound is a constant matrix times a diagonal one.

#include "kernels/model/small_network.hpp"
#include "kernels/spectrum/doubts.hpp"
#include "kernels/spectrum/general_position.hpp"
#include "kernels/spectrum/launch.hpp"
#include "kernels/spectrum/minors.hpp"
#include "kernels/spectrum/tally.hpp"

namespace weightscape::inline WS_TARGET {

template <unsigned Set, class Lane, int N>
WS_INLINE Lane product_of(const Pack<Lane, N>& factors) {
  constexpr int first = first_member(Set);
  if constexpr (members(Set) == 1) {
    return factors[first];
  } else {
    return factors[first] * product_of < Set ^ (1U << first) > (factors);
  }
}

template <class Lane, int N>
WS_INLINE Pack<Lane, N> product(const Square<Lane, N>& matrix, const Pack<Lane, N>& x) {
  Pack<Lane, N> sum;
  WS_UNROLL
  for (int j = 0; j < N; ++j) {
    WS_UNROLL
    for (int i = 0; i < N; ++i) sum[i] = j == 0 ? matrix[i][j] * x[j] : mul_add(matrix[i][j], x[j], sum[i]);
  }
  return sum;
}

// Vectors are kept near 2^height, and rescaled by a power of two every `interval` steps. One that falls below
// 2^floor in between may have lost digits.
template <class Lane>
struct Range {
  static constexpr int interval = is_single<Lane> ? 2 : 8;
  static constexpr int height = is_single<Lane> ? 80 : 60;
  static constexpr int floor = is_single<Lane> ? -96 : -960;
  static constexpr double top = two_to(height);
  static constexpr double bottom = two_to(floor);
  // One that shrinks by more bits than this in between may hold nothing but rounding.
  static constexpr int suspect_bits = is_single<Lane> ? 18 : 36;
};

// Whether a cell stayed within what this method can do. With piecewise linear activations zeros are exact,
// and a volume may rightly die, unless a faint minor that would have survived has underflowed before. With
// others, a volume that dies has underflowed.
template <class Lane>
struct Health {
  MaskOf<Lane> faint, lost, cancelled;
};

// The k-volume spanned by the first K tangent vectors in N dimensions, by its minors.
template <class Lane, int N, int K>
struct Volume {
  static constexpr int size = subset_count(N, K);
  using Vector = Pack<Lane, size>;
  using Matrix = Square<Lane, size>;

  Vector minors;
  Lane halvings;  // taken out since the last report

  WS_INLINE static Matrix compound(const Square<Lane, N>& matrix) {
    Matrix result;
    for_each_index<size * size>([&](auto index) {
      constexpr int i = decltype(index)::value / size;
      constexpr int j = decltype(index)::value % size;
      result[i][j] = minor_of<subset(K, i), subset(K, j)>(matrix);
    });
    return result;
  }

  WS_INLINE void scale_by(const Pack<Lane, N>& slope) {
    for_each_index<size>([&](auto index) {
      constexpr int i = decltype(index)::value;
      minors[i] = minors[i] * product_of<subset(K, i)>(slope);
    });
  }

  WS_INLINE void map_by(const Square<Lane, N>& matrix) {
    if constexpr (N == 4 && K == 2) {
      map_plane_by(matrix);
    } else {
      minors = product(compound(matrix), minors);
    }
  }

  // As an antisymmetric matrix B, a plane maps to M B M^T, which is cheaper than 36 minors.
  WS_INLINE void map_plane_by(const Square<Lane, N>& matrix) {
    Square<Lane, N> half(0.0);
    for_each_index<size*(N - 1)>([&](auto index) {
      constexpr int row = decltype(index)::value / size;
      constexpr int pair = decltype(index)::value % size;
      constexpr int a = first_member(subset(2, pair));
      constexpr int b = first_member(subset(2, pair) ^ (1U << a));
      half[row][b] = mul_add(matrix[row][a], minors[pair], half[row][b]);
      half[row][a] = mul_add(-matrix[row][b], minors[pair], half[row][a]);
    });
    for_each_index<size>([&](auto index) {
      constexpr int pair = decltype(index)::value;
      constexpr int a = first_member(subset(2, pair));
      constexpr int b = first_member(subset(2, pair) ^ (1U << a));
      minors[pair] = half[a][0] * matrix[b][0];
      WS_UNROLL
      for (int j = 1; j < N; ++j) minors[pair] = mul_add(half[a][j], matrix[b][j], minors[pair]);
    });
  }

  // `outside` has a bit for each dimension that is not part of the block.
  WS_INLINE void restart(const MaskOf<Lane>& lanes, unsigned outside) {
    Square<double, N> frame;
    WS_UNROLL
    for (int i = 0; i < N; ++i) {
      WS_UNROLL
      for (int j = 0; j < N; ++j) frame[i][j] = general_position(i, j);
    }
    for_each_index<size>([&](auto index) {
      constexpr int i = decltype(index)::value;
      constexpr unsigned rows = subset(K, i);
      const double start =
          (rows & outside) != 0 ? 0 : minor_of<rows, (1U << K) - 1>(frame) * Range<Lane>::top;
      minors[i] = select(lanes, Lane(start), minors[i]);
    });
  }

  [[nodiscard]] WS_INLINE Lane largest_minor() const {
    Lane peak = magnitude(minors[0]);
    WS_UNROLL
    for (int i = 1; i < size; ++i) peak = max(peak, magnitude(minors[i]));
    return peak;
  }

  // Where minors may rightly be 0, one that fades has to be caught on its way there.
  WS_INLINE void watch(bool may_cancel, Health<Lane>& health) const {
    const Lane peak = largest_minor();
    const Lane faint = peak * Lane(faint_share);
    WS_UNROLL
    for (int i = 0; size > 1 && i < size; ++i) {
      const Lane entry = magnitude(minors[i]);
      health.faint = health.faint | ((Lane(0.0) < entry) & (entry < faint));
    }
    constexpr double suspect = Range<Lane>::top / two_to(Range<Lane>::suspect_bits);
    if (may_cancel) health.cancelled = health.cancelled | ((Lane(0.0) < peak) & (peak < Lane(suspect)));
  }

  [[nodiscard]] WS_INLINE MaskOf<Lane> has_faint_minor(unsigned outside) const {
    Lane least(infinity);
    for_each_index<size>([&](auto index) {
      constexpr unsigned rows = subset(K, decltype(index)::value);
      if ((rows & outside) == 0) least = min(least, magnitude(minors[decltype(index)::value]));
    });
    return least < largest_minor() * Lane(faint_share);
  }

  WS_INLINE void rescale(bool exact_zeros, Health<Lane>& health) {
    Lane peak = largest_minor();
    if (exact_zeros) {
      peak = max(Lane(Range<Lane>::bottom), peak);
    } else {
      health.lost = health.lost | (peak < Lane(Range<Lane>::bottom));
    }
    const Lane doublings = Lane(Range<Lane>::height) - binary_exponent(peak);
    const Lane factor = power_of_two(doublings);
    WS_UNROLL
    for (int i = 0; i < size; ++i) minors[i] = minors[i] * factor;
    halvings = halvings - doublings;
  }

  [[nodiscard]] WS_INLINE Lane square_norm(unsigned outside) const {
    Lane square(0.0);
    for_each_index<size>([&](auto index) {
      constexpr int i = decltype(index)::value;
      constexpr unsigned rows = subset(K, i);
      const Lane entry = minors[i] * Lane(1 / Range<Lane>::top);
      if ((rows & outside) == 0) square = mul_add(entry, entry, square);
    });
    return square;
  }

  // Growth in nats since the last report, when the logarithm of the norm was `level`; -inf once dead.
  WS_INLINE Lane report(const Lane& now, Lane& level) {
    const Lane growth = select(now == Lane(-infinity), now, mul_add(halvings, Lane(ln2), now - level));
    level = now;
    halvings = Lane(0.0);
    return growth;
  }
};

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

// The spectrum of one diagonal block of the Jacobian, among the neurons from First on. The others' slopes are
// taken as 0, which adds exponents of -inf that nobody asks for.
template <class Network, int First>
class Compounds {
  using Lane = typename Network::Lane;
  static constexpr int n = Network::neurons - First;
  static constexpr bool linear = Network::has_linear;
  template <int K>
  using VolumeOf = Volume<Lane, n, K>;
  // Constant compounds are kept, but for the one that a GPU thread has no registers for. At four neurons a
  // CPU keeps the first too, or it would spill the weights to share them with the orbit's step.
  WS_INLINE static constexpr bool kept(int k) {
    if (linear || k == n) return false;
    return n == 4 ? !on_gpu || k == 3 : k > 1;
  }
  template <int K>
  using CompoundOf = std::conditional_t<kept(K), typename VolumeOf<K>::Matrix, Index<K>>;

 public:
  static constexpr int interval = Range<Lane>::interval;

  struct Saved {
    Orders<VolumeOf, n> volumes;
    Health<Lane> health;
  } saved;

  WS_INLINE Compounds(const SpectrumLaunch& launch, const SpectrumRequest& request, int /*first*/,
                      Arena& arena, Alone /*team*/)
      : logs_(arena.take<Logarithms>(1)),
        computed_(request.computed),
        outside_(request.outside >> First),
        exact_zeros_(launch.model.piecewise && !linear),
        flat_(launch.model.flat),
        may_decouple_(request.may_decouple),
        watchful_(exact_zeros_ || flat_ || (may_decouple_ && request.rank < request.size)) {}

  WS_OUTLINE void load(const Network& network, bool first_launch) {
    each_volume([&](auto& volume, auto order) {
      constexpr int k = decltype(order)::value;
      if constexpr (kept(k)) compounds_->template at<k>() = volume.compound(block(network.weights));
      if constexpr (!linear && k == n)
        logs_->determinant = logarithm(magnitude(volume.compound(block(network.weights))[0][0]));
      if (!first_launch) return;
      volume = {typename VolumeOf<k>::Vector(1.0), Lane(0.0)};
      logs_->norms[k - 1] = Lane(0.0);
    });
    if (!first_launch) return;
    const MaskOf<Lane> none = every_lane<Lane>(false);
    saved.health = {none, none, none};
    logs_->regular = none;
    if constexpr (!linear) {
      if (computed_ > 0) logs_->regular = is_far_from_singular(block(network.weights), outside_);
    }
  }

  WS_OUTLINE void restart(MaskOf<Lane> lanes) {
    each_volume([&](auto& volume, auto /*order*/) { volume.restart(lanes, outside_); });
    saved.health.faint = saved.health.faint & !lanes;
    saved.health.lost = saved.health.lost & !lanes;
    saved.health.cancelled = saved.health.cancelled & !lanes;
  }

  template <bool Plain>
  WS_INLINE void push(const Network& network, const typename Network::Vector& all_slopes, int /*alignment*/) {
    if (!Plain && computed_ == 0) return;
    Pack<Lane, n> slope = tail<First>(all_slopes);
    if constexpr (linear) {
      const Square<Lane, n> matrix = jacobian(network, slope);
      each_volume([&](auto& volume, auto /*order*/) { volume.map_by(matrix); });
    } else {
      if (!Plain && outside_ != 0) {
        WS_UNROLL
        for (int i = 0; i < n; ++i) {
          if (is_outside(i)) slope[i] = Lane(0.0);
        }
      }
      const bool rate = Plain || !network.activity;
      if (!rate) scale_by<Plain>(slope);
      each_volume<Plain>([&](auto& volume, auto order) {
        constexpr int k = decltype(order)::value;
        if constexpr (kept(k)) {
          volume.minors = product(compounds_->template at<k>(), volume.minors);
        } else if constexpr (k < n) {
          volume.map_by(block(network.weights));
        }
        if (rate && n > small_size) volume.scale_by(slope);  // before it leaves the registers
      });
      if (rate && n <= small_size) scale_by<Plain>(slope);
    }
  }

  // The determinant shrinks fastest, and is rescaled even when the others need not be.
  template <bool Plain>
  WS_INLINE void rescale(bool all) {
    each_volume<Plain>([&](auto& volume, auto order) {
      constexpr int k = decltype(order)::value;
      if (!all && k < n) return;
      if (!Plain && (linear || k < n) && watchful_) volume.watch(flat_, saved.health);
      volume.rescale(!Plain && exact_zeros_, saved.health);
    });
  }

  WS_OUTLINE void begin_measuring() {
    // A determinant has no direction to keep, and may have died in the transient.
    if (computed_ == n) saved.volumes.template at<n>().restart(every_lane<Lane>(true), outside_);
    const Pack<Lane, n> norms = log_norms();
    each_volume([&](auto& volume, auto order) {
      volume.report(norms[decltype(order)::value - 1], logs_->norms[decltype(order)::value - 1]);
    });
  }

  // Gives up where minors cannot be trusted, in any block that saturation could leave. Without a linear part
  // that depends on the weights alone. With one, it is sampled at the end of each segment.
  WS_OUTLINE void inspect(const Network& network, const typename Network::Vector& all_slopes, bool last) {
    if (may_decouple_ && !watchful_) {
      each_volume([&](auto& volume, auto /*order*/) {
        saved.health.faint = saved.health.faint | volume.has_faint_minor(outside_);
      });
    }
    if constexpr (n >= 3) {
      if (computed_ < 3 || !(linear || last)) return;
      const Square<Lane, n> matrix = jacobian(network, linear ? tail<First>(all_slopes) : Pack<Lane, n>(1.0));
      for_each_index<1 << n>([&](auto index) {
        constexpr unsigned set = decltype(index)::value;
        if constexpr (members(set) >= 3) {
          if (members(set) <= computed_)
            saved.health.lost = saved.health.lost | cofactors_cancel<set>(matrix);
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
      if constexpr (!linear && k == n) growth = mul_add(logs_->determinant, Lane(steps), growth);
      Health<Lane>& health = saved.health;
      health.lost = health.lost | !(growth < Lane(infinity)) | (health.faint & (growth == Lane(-infinity)));
      growth = select(before == Lane(-infinity), before, growth);
      tallies[k - 1].add(select(growth == Lane(-infinity), growth, growth - before));
      before = growth;
    });
  }

  // Volumes that have settled in different parts of a network need not lie within each other, so their ratios
  // mean nothing. Only a whole frame is safe then.
  [[nodiscard]] WS_INLINE Doubts<Lane> doubts() const {
    const Health<Lane>& health = saved.health;
    return {select(health.lost, Lane(infinity), Lane(0.0)), health.cancelled,
            MaskOf<Lane>(health.faint & every_lane<Lane>(may_decouple_)), every_lane<Lane>(false),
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

  WS_INLINE static Square<Lane, n> block(const Square<Lane, n + First>& matrix) {
    Square<Lane, n> result;
    WS_UNROLL
    for (int i = 0; i < n; ++i) result[i] = tail<First>(matrix[First + i]);
    return result;
  }

  template <bool Plain>
  WS_INLINE void scale_by(const Pack<Lane, n>& slope) {
    each_volume<Plain>([&](auto& volume, auto /*order*/) { volume.scale_by(slope); });
  }

  [[nodiscard]] WS_INLINE Square<Lane, n> jacobian(const Network& network, const Pack<Lane, n>& slope) const {
    Square<Lane, n> matrix;
    WS_UNROLL
    for (int i = 0; i < n; ++i) {
      WS_UNROLL
      for (int j = 0; j < n; ++j) {
        matrix[i][j] = mul_add(network.activity ? slope[j] : slope[i], network.weight(First + i, First + j),
                               network.linear_entry(First + i, First + j));
      }
      if (is_outside(i)) matrix[i] = Pack<Lane, n>(0.0);
    }
    return matrix;
  }

  // Needed only between segments, so they stay out of the registers.
  struct Logarithms {
    Lane norms[n];
    Lane determinant;      // of the weights
    MaskOf<Lane> regular;  // see Doubts
  };

  Logarithms* logs_;
  int computed_;
  unsigned outside_;
  bool exact_zeros_, flat_, may_decouple_;
  bool watchful_;  // minors may rightly be 0
  ThreadStorage<Orders<CompoundOf, n>, Network::crowded> compounds_;
};

}  // namespace weightscape::inline WS_TARGET
