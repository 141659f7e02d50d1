#pragma once

// A network whose weights a few of a GPU's threads hold in their registers, while its state and its tangent
// vectors lie in shared memory. Each weight is then read from memory once a segment, not once a product.

#include "kernels/system/launch.hpp"
#include "kernels/system/network/large_network.hpp"

namespace weightscape::inline WS_TARGET {

// With N = 0 it has the same memory, holds nothing, and serves for all that happens between segments.
// Otherwise N is held_length(size), and a thread has every team.size()-th row.
template <class Lane, class Team, int N>
struct HeldNetwork : LargeNetwork<Lane, Team> {
  using Base = LargeNetwork<Lane, Team>;
  using Base::model;
  using Base::n;
  using Base::team;
  static constexpr int spectrum_hint = no_hint;
  static constexpr int held = N;
  static constexpr int threads = N == 0 ? 1 : held_team(N, is_single<Lane>);
  static constexpr int rows = N == 0 ? 1 : N / threads;

  WS_INLINE HeldNetwork(const Model& model, Arena& arena, Team team)
      : Base(model, arena, team), offset_(vector(arena.on_chip())) {}

  // It changes no model that is held, but lets the compiler drop the code for others.
  WS_INLINE static void rule_out_other_forms(Model& model) { model.network.linear = false; }

  // Vectors are padded with zeros to this length.
  WS_INLINE static int pitch(const Model& model) { return N > 0 ? N : held_length(model.size); }
  // A team reads 16 bytes at a time.
  WS_INLINE static std::size_t alignment(const Model& model) {
    return held_team(pitch(model), is_single<Lane>) == 1 ? sizeof(Lane) : held_alignment;
  }
  [[nodiscard]] WS_INLINE Lane* vector(Arena& arena) const {
    return arena.take<Lane>(pitch(model), alignment(model));
  }

  // Before a segment's first step.
  WS_INLINE void hold() {
    each_row([&](int r, int i) {
      WS_UNROLL
      for (int j = 0; j < N; ++j) held_[r][j] = i < n && j < n ? this->constant(i, j) : Lane(0.0);
      if (i < n) offset_[i] = this->bias[i];
    });
  }

  // Replaces each of the first `count` columns by scale * (W * column), with W's block from `first` on.
  WS_INLINE void multiply_in_place(Columns<Lane> frame, int count, int first, const Lane* scale) const {
    constexpr int width = rows < 4 ? 2 : 1;  // for enough sums at a time to hide their latency
    Rows factor;
    each_row([&](int r, int i) { factor[r] = scale == nullptr ? Lane(1.0) : (scale - first)[i]; });
    WS_ROLLED
    for (int j = 0; j < count; j += width) {
      Lane* columns[width];
      Rows sum[width];
      WS_UNROLL
      for (int c = 0; c < width; ++c) {
        columns[c] = &frame(0, min(j + c, count - 1)) - first;
        sum[c] = add_product(Rows(-0.0), columns[c]);
      }
      team.sync();
      WS_UNROLL
      for (int c = 0; c < width; ++c) put_rows(columns[c], sum[c] * factor, first);
    }
  }

  WS_INLINE void step(Lane* x, Lane* slope, const double* input) const {
    if constexpr (N == 0) {
      Base::step(x, slope, input);
    } else {
      if (input != nullptr) {
        each_row([&](int /*r*/, int i) {
          if (i < n) offset_[i] = mul_add(*this->input_scale, Lane(input[i]), this->bias[i]);
        });
      }
      const auto weigh = [&](Lane* v) {
        team.sync();
        const Rows sum = add_product(own_rows(offset_), v);
        team.sync();
        put_rows(v, sum);
        return v;
      };
      team.sync();
      network_step(
          model.network.activity, x, weigh, [&](Lane* u) { return respond(u, slope); }, NoLinearPart{});
      team.sync();
    }
  }

 private:
  using Rows = Pack<Lane, rows>;

  WS_INLINE void each_row(const auto& body) const {
    WS_UNROLL
    for (int r = 0; r < rows; ++r) body(r, r * threads + team.rank());
  }

  [[nodiscard]] WS_INLINE Rows own_rows(const Lane* v) const {
    Rows own;
    each_row([&](int r, int i) { own[r] = v[i]; });
    return own;
  }

  WS_INLINE void put_rows(Lane* v, const Rows& own, int first = 0) const {
    each_row([&](int r, int i) {
      if (first <= i && i < n) v[i] = own[r];
    });
  }

  [[nodiscard]] WS_INLINE Rows add_product(Rows sum, const Lane* v) const {
    constexpr int each = threads == 1 ? 1 : held_alignment / sizeof(Lane);
    struct __attribute__((may_alias, aligned(each * sizeof(Lane)))) Entries {
      Lane at[each];
    };
    WS_UNROLL
    for (int j = 0; j < N; j += each) {
      const Entries entries = *reinterpret_cast<const Entries*>(v + j);
      WS_UNROLL
      for (int e = 0; e < each; ++e)
        each_row([&](int r, int /*i*/) { sum[r] = mul_add(held_[r][j + e], entries.at[e], sum[r]); });
    }
    return sum;
  }

  // Depths lie off the chip, so they are written only where one is, or was, not 0.
  WS_INLINE Lane* respond(Lane* u, Lane* slope) const {
    const Rows own = own_rows(u);
    bool plain = model.hint == static_cast<int>(Activation::tanh) && !this->may_be_deep;
    each_row([&](int r, int /*i*/) {
      plain = plain & (magnitude(own[r]) <= Lane(Base::shallow_for(Activation::tanh)));
    });
    bool deep = false;
    if (plain) {
      const Response<Rows> f = activate<false>(Activation::tanh, own);
      put_rows(u, f.value);
      put_rows(slope, f.slope);
    } else {
      WS_ROLLED
      for (int i = team.rank(); i < n; i += threads) {
        const bool scaled = model.network.scaled;
        const Response<Lane> f =
            activate<true>(model.network.activations[i], scaled ? u[i] * this->gain[i] : u[i]);
        u[i] = scaled ? f.value * this->amplitude[i] : f.value;
        slope[i] = scaled ? f.slope * this->amplitude[i] * this->gain[i] : f.slope;
        deep = deep | (f.depth != 0);
        if (deep || this->may_be_deep) this->depth[i] = f.depth;
      }
    }
    this->may_be_deep = team.any(deep);
    return u;
  }

  Lane* offset_;  // the bias, with the input
  Pack<Lane, N == 0 ? 1 : N> held_[rows];
};

}  // namespace weightscape::inline WS_TARGET
