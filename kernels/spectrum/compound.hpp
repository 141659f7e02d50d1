#pragma once

// Tangent dynamics without orthogonalisation, for small networks. The sum of the k largest exponents is the
// growth rate of one vector under the k-th compound of the Jacobian, the matrix of its k x k minors.
// Where A = 0 that compound is a constant matrix times a diagonal one.

#include "kernels/model/small_network.hpp"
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
  static constexpr double faint = two_to(is_single<Lane> ? -40 : -400);
};

// Whether a cell stayed within what this method can do. With piecewise linear activations zeros are exact,
// and a volume may rightly die, unless a faint minor that would have survived has underflowed before. With
// others, a volume that dies has underflowed.
template <class Lane>
struct Health {
  MaskOf<Lane> faint, lost;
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

  // The first `padding` dimensions are not part of the block.
  WS_INLINE void restart(const MaskOf<Lane>& lanes, int padding) {
    Square<double, N> frame;
    WS_UNROLL
    for (int i = 0; i < N; ++i) {
      WS_UNROLL
      for (int j = 0; j < N; ++j) frame[i][j] = general_position(i, j);
    }
    for_each_index<size>([&](auto index) {
      constexpr int i = decltype(index)::value;
      constexpr int first = first_member(subset(K, i));
      const double start =
          first < padding ? 0 : minor_of<subset(K, i), (1U << K) - 1>(frame) * Range<Lane>::top;
      minors[i] = select(lanes, Lane(start), minors[i]);
    });
  }

  WS_INLINE void rescale(bool exact_zeros, Health<Lane>& health) {
    Lane peak = magnitude(minors[0]);
    WS_UNROLL
    for (int i = 1; i < size; ++i) peak = larger(peak, magnitude(minors[i]));
    if (exact_zeros) {
      WS_UNROLL
      for (int i = 0; i < size; ++i) {
        const Lane entry = magnitude(minors[i]);
        health.faint = health.faint | ((Lane(0.0) < entry) & (entry < Lane(Range<Lane>::faint)));
      }
      peak = larger(Lane(Range<Lane>::bottom), peak);
    } else {
      health.lost = health.lost | (peak < Lane(Range<Lane>::bottom));
    }
    const Lane doublings = Lane(Range<Lane>::height) - binary_exponent(peak);
    const Lane factor = power_of_two(doublings);
    WS_UNROLL
    for (int i = 0; i < size; ++i) minors[i] = minors[i] * factor;
    halvings = halvings - doublings;
  }

  [[nodiscard]] WS_INLINE Lane square_norm(int padding) const {
    Lane square(0.0);
    for_each_index<size>([&](auto index) {
      constexpr int i = decltype(index)::value;
      constexpr int first = first_member(subset(K, i));
      const Lane entry = minors[i] * Lane(1 / Range<Lane>::top);
      if (first >= padding) square = mul_add(entry, entry, square);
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

// The spectrum of the Jacobian's block from neuron First on. With more drive neurons than First, the block is
// padded with zeros, which adds exponents of -inf that nobody asks for.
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

  WS_INLINE Compounds(const SpectrumLaunch& launch, const SpectrumRequest& request, int first, Arena& arena,
                      Alone /*team*/)
      : logs_(arena.take<Logarithms>(1)),
        computed_(request.computed),
        padding_(First == 0 ? 0 : first - First),
        exact_zeros_(launch.model.piecewise && !linear) {}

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
    if (first_launch) saved.health = {every_lane<Lane>(false), every_lane<Lane>(false)};
  }

  WS_OUTLINE void restart(MaskOf<Lane> lanes) {
    each_volume([&](auto& volume, auto /*order*/) { volume.restart(lanes, padding_); });
    saved.health.faint = saved.health.faint & !lanes;
    saved.health.lost = saved.health.lost & !lanes;
  }

  template <bool Plain>
  WS_INLINE void push(const Network& network, const typename Network::Vector& all_slopes, int /*beat*/) {
    if (!Plain && computed_ == 0) return;
    Pack<Lane, n> slope = tail<First>(all_slopes);
    if constexpr (linear) {
      const Square<Lane, n> matrix = jacobian(network, slope);
      each_volume([&](auto& volume, auto /*order*/) { volume.map_by(matrix); });
    } else {
      WS_UNROLL
      for (int i = 0; i + 1 < n; ++i) {
        if (First > 0 && i < padding_) slope[i] = Lane(0.0);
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
      if (all || decltype(order)::value == n) volume.rescale(!Plain && exact_zeros_, saved.health);
    });
  }

  WS_OUTLINE void begin_measuring() {
    // A determinant has no direction to keep, and may have died in the transient.
    if (computed_ == n) saved.volumes.template at<n>().restart(every_lane<Lane>(true), padding_);
    const Pack<Lane, n> norms = log_norms();
    each_volume([&](auto& volume, auto order) {
      volume.report(norms[decltype(order)::value - 1], logs_->norms[decltype(order)::value - 1]);
    });
  }

  // Gives up where minors cannot be trusted, in any block that saturation could leave. Without a linear part
  // that depends on the weights alone. With one, it is sampled at the end of each segment.
  WS_OUTLINE void inspect(const Network& network, const typename Network::Vector& all_slopes, bool last) {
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

  [[nodiscard]] WS_INLINE Lane rounding() const {
    return select(saved.health.lost, Lane(infinity), Lane(0.0));
  }
  [[nodiscard]] WS_INLINE MaskOf<Lane> needs_all_columns() const { return every_lane<Lane>(false); }

 private:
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
      squares[decltype(order)::value - 1] = volume.square_norm(padding_);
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
      if (First > 0 && i + 1 < n && i < padding_) matrix[i] = Pack<Lane, n>(0.0);
    }
    return matrix;
  }

  // Needed only between segments, so they stay out of the registers.
  struct Logarithms {
    Lane norms[n];
    Lane determinant;  // of the weights
  };

  Logarithms* logs_;
  int computed_, padding_;
  bool exact_zeros_;
  Parked<Orders<CompoundOf, n>, Network::crowded> compounds_;
};

}  // namespace weightscape::inline WS_TARGET
