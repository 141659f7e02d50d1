#pragma once

#include "kernels/system/network/activation.hpp"
#include "kernels/system/network/factors.hpp"

namespace weightscape::inline WS_TARGET {

// A network of any size, in memory. Matrices are stored column by column. Its `Jacobian` is the slopes.
template <class Lane, class Team>
struct LargeNetwork : InMemory<Lane, Team> {
  using Base = InMemory<Lane, Team>;
  using Base::assign;
  using Base::n;
  using Base::team;
  using Base::vector;
  using Vector = Lane*;
  using Factors = NetworkFactors<Lane, Team>;
  static constexpr int spectrum_hint = static_cast<int>(Activation::tanh);

  const Model& model;
  Lane *weights, *linear, *bias, *gain, *amplitude, *input_scale;
  Lane* depth;  // of the latest slopes: see Response
  mutable bool may_be_deep = true;
  Lane *outputs, *next, *spare;

  WS_INLINE LargeNetwork(const Model& model, Arena& arena, Team team)
      : Base(model, arena, team),
        model(model),
        weights(arena.take<Lane>(n * n)),
        linear(arena.take<Lane>(model.network.linear ? n * n : 0)),
        bias(vector(arena)),
        gain(vector(arena)),
        amplitude(vector(arena)),
        input_scale(arena.take<Lane>(1)),
        depth(vector(arena)),
        outputs(vector(arena)),
        next(vector(arena)),
        spare(vector(arena)) {}

  [[nodiscard]] WS_INLINE const Lane& constant(int i, int j) const { return weights[j * n + i]; }
  [[nodiscard]] WS_INLINE Lane linear_entry(int i, int j) const {
    return model.network.linear ? linear[j * n + i] : Lane(0.0);
  }
  [[nodiscard]] WS_INLINE Lane zero_pattern(Vector slope) const {
    return zeros_of_slopes(*this, slope, model.network.linear);
  }
  WS_INLINE void start_jacobian(Vector slope) const {
    for (int i = 0; i < n; ++i) this->put(slope, i, Lane(1.0));
  }

  template <class Source>
  WS_OUTLINE void load(const Source& batch, bool first_launch) const {
    if (!first_launch) return;
    const Slots slots{n};
    team.sync();
    for (int i = team.rank(); i < n; i += team.size()) {
      for (int j = 0; j < n; ++j) {
        weights[j * n + i] = weight_in(batch, i, j);
        if (model.network.linear) linear[j * n + i] = batch.number(slots.linear(i, j));
      }
      bias[i] = batch.number(slots.bias(i));
      gain[i] = batch.number(slots.gain(i));
      amplitude[i] = batch.number(slots.amplitude(i));
      depth[i] = Lane(0.0);
    }
    if (team.rank() == 0) *input_scale = batch.number(slots.input_scale());
    team.sync();
  }

  WS_INLINE void step(Vector x, Vector slope, const double* input) const {
    with_length<Lane>(n, [&](auto length) { step_with<decltype(length)::value>(x, slope, input); });
  }

  WS_INLINE void advance(Vector x, const double* input) const { step_with<0>(x, nullptr, input); }

  // The hinted step in N neurons, whose latency is hidden by work(factors, finish) on the Jacobian of the
  // step before. That calls finish(first, count) to complete the step, a few variables at a time. No slope is
  // 0.
  template <int N, class Work>
  WS_INLINE void interleaved_step(Vector x, Vector slope, const Work& work) const {
    Lane largest;
    network_step(
        false, x,
        [&](const Lane* v) {
          add_product<N>(bias, weights, v, next);
          return next;
        },
        [&](const Lane* /*next*/) {
          largest = join_pairs<N>([&](int i) { return magnitude(next[i]); },
                                  [](Lane a, Lane b) { return max(a, b); });
          work(JacobianFactors<Lane>{{weights, N}, slope, depth, may_be_deep, false},
               [&](auto first, auto count) {
                 const auto f = activate<false>(Activation::tanh,
                                                pack<decltype(count)::value>(next + decltype(first)::value));
                 unpack(f.value, x + decltype(first)::value);
                 unpack(f.slope, spare + decltype(first)::value);
               });
          return x;
        },
        NoLinearPart{});
    if (any(Lane(shallow_for(Activation::tanh)) < largest)) {
      respond<0>(next, x, slope);
      return;
    }
    WS_UNROLL
    for (int i = 0; i < N; ++i) slope[i] = in_register(spare[i]);
    for (int i = 0; may_be_deep && i < N; ++i) depth[i] = Lane(0.0);
    may_be_deep = false;
  }

 protected:
  // A thread keeps the same rows throughout a step. N is their number, or 0. slope may be null.
  template <int N>
  WS_OUTLINE void step_with(Vector x, Vector slope, const double* input) const {
    const int size = N > 0 ? N : n;
    const Lane* offset = bias;
    team.sync();
    if (input != nullptr) {
      for (int i = team.rank(); i < size; i += team.size())
        next[i] = mul_add(*input_scale, Lane(input[i]), bias[i]);
      offset = next;
    }
    // A team may write to x only once all have read it.
    Lane* result = model.network.linear ? next : x;
    const bool activity = model.network.activity;
    // The first stage writes to scratch, and the team meets before the second reads that.
    const auto stage = [&](bool first, Lane* scratch, const auto& compute) {
      Lane* to = first ? scratch : result;
      compute(to);
      if (first) team.sync();
      return to;
    };
    network_step(
        activity, x,
        [&](const Lane* v) {
          return stage(!activity, next, [&](Lane* to) { add_product<N>(offset, weights, v, to); });
        },
        [&](const Lane* u) { return stage(activity, outputs, [&](Lane* to) { respond<N>(u, to, slope); }); },
        [&](const Lane* v) {
          if (!model.network.linear) return x;
          add_product<N>(v, linear, x, next);
          assign(x, next);
          return x;
        });
    team.sync();
  }

  template <int Rows>
  WS_INLINE static void add_product_rows(const Lane* offset, const Lane* matrix, const Lane* x, Lane* result,
                                         int first, int size) {
    Pack<Lane, Rows> sum;
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) sum[r] = offset[first + r];
    WS_UNROLL_TWICE
    for (int j = 0; j < size; ++j) {
      WS_UNROLL
      for (int r = 0; r < Rows; ++r) sum[r] = mul_add(matrix[j * size + first + r], x[j], sum[r]);
    }
    WS_UNROLL
    for (int r = 0; r < Rows; ++r) result[first + r] = sum[r];
  }

  template <int N>
  WS_INLINE void add_product(const Lane* offset, const Lane* matrix, const Lane* x, Lane* result) const {
    if constexpr (N > 0) {
      add_product_rows<N>(offset, matrix, x, result, 0, N);
    } else {
      int i = team.rank();
      if constexpr (!on_gpu) {
        for (; i + 8 <= n; i += 8) add_product_rows<8>(offset, matrix, x, result, i, n);
        for_each_index<8, 2>([&](auto rows) {
          if (n - i != decltype(rows)::value) return;
          add_product_rows<decltype(rows)::value>(offset, matrix, x, result, i, n);
          i = n;
        });
      }
      for (; i < n; i += team.size()) add_product_rows<1>(offset, matrix, x, result, i, n);
    }
  }

  // Some neurons of one kind go through it together, to hide its latency.
  template <int Together, bool Deep>
  WS_OUTLINE static void respond_together(Activation kind, const Lane* u, Lane* value, Lane* slope,
                                          Lane* depth) {
    const auto f = activate<Deep>(kind, pack<Together>(u));
    unpack(f.value, value);
    unpack(f.slope, slope);
    if constexpr (Deep) unpack(f.depth, depth);
  }

  // No activation is deep in saturation within this, where the quicker form gives the same bits.
  WS_INLINE static constexpr double shallow_for(Activation kind) {
    return kind == Activation::gauss ? (is_single<Lane> ? 5 : 14) : (is_single<Lane> ? 13.5 : 100);
  }

  template <int N>
  WS_INLINE void respond(const Lane* u, Lane* value, Lane* slope) const {
    const int size = N > 0 ? N : n;
    const bool keeps_slope = slope != nullptr;
    if (!keeps_slope) slope = spare;
    if (model.network.scaled) {
      for (int i = team.rank(); i < size; i += team.size()) value[i] = u[i] * gain[i];
      u = value;
    }
    int first = team.rank();
    bool deep = true;
    if (!on_gpu && !model.network.mixed) {
      const Activation kind = model.network.activations[0];
      Lane largest(0.0);
      WS_UNROLL
      for (int i = 0; i < size; ++i) largest = max(largest, magnitude(u[i]));
      if (model.jacobian.piecewise || !any(Lane(shallow_for(kind)) < largest)) {
        constexpr int group = N == 5 || N == 10 ? 5 : N == 6 || N == 9 ? 3 : 4;
        WS_UNROLL
        for (; first + group <= size; first += group)
          respond_together<group, false>(kind, u + first, value + first, slope + first, nullptr);
        for_each_index<4, 2>([&](auto rest) {
          if (size - first != decltype(rest)::value) return;
          respond_together<decltype(rest)::value, false>(kind, u + first, value + first, slope + first,
                                                         nullptr);
          first = size;
        });
        for (int i = 0; keeps_slope && may_be_deep && i < first; ++i) depth[i] = Lane(0.0);
        deep = false;
      }
    }
    if (keeps_slope) may_be_deep = deep;
    for (int i = first; i < size; i += team.size())
      respond_together<1, true>(model.network.activations[i], u + i, value + i, slope + i,
                                keeps_slope ? depth + i : slope + i);
    for (int i = team.rank(); model.network.scaled && i < size; i += team.size()) {
      value[i] = value[i] * amplitude[i];
      slope[i] = slope[i] * amplitude[i] * gain[i];
    }
  }
};

}  // namespace weightscape::inline WS_TARGET
