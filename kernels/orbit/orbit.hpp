#pragma once

#include "kernels/dispatch.hpp"
#include "kernels/model/large_network.hpp"
#include "kernels/orbit/launch.hpp"
#include "kernels/spectrum/general_position.hpp"

namespace weightscape::inline WS_TARGET {

// One orbit a lane, without tangents.
template <class Network, class Team>
class Orbits {
  using Lane = typename Network::Lane;
  using Vector = typename Network::Vector;

 public:
  WS_INLINE Orbits(const OrbitLaunch& launch, Arena& arena, Team team)
      : launch_(launch),
        team_(team),
        network_(launch.model, arena, team),
        state_{network_.vector(arena), every_lane<Lane>(true)},
        sums_(network_.vector(arena)),
        squares_(network_.vector(arena)),
        saved_(arena.take<State>(1)) {}

  WS_OUTLINE void run(std::int64_t index) {
    const Batch<Lane> batch(launch_.model, launch_.points, index);
    const int n = network_.size();
    network_.load(batch, launch_.from == 0);
    if (launch_.from == 0) {
      network_.each_neuron([&](int i) { network_.put(state_.x, i, batch.start(i)); });
    } else {
      state_ = {network_.restored(state_.x, saved_->x), saved_->confined};
    }
    network_.each_own_neuron([&](int i) { sums_[i] = squares_[i] = Lane(0.0); });
    Mixed mixed(0.0);
    const Lane counted = from_lanes<Lane>([&](int lane) {
      return launch_.periods == nullptr ? infinity : launch_.periods[batch.network(lane)];
    });
    const std::int64_t steps = launch_.to - launch_.from;
    for (std::int64_t t = 0; t < steps; ++t) {
      if (launch_.states != nullptr) write(batch, state_.x, launch_.states + t * n, steps * n);
      if (launch_.moments != nullptr) add_moments(Lane(static_cast<double>(t)) < counted, mixed);
      network_.step(state_.x, launch_.input == nullptr ? nullptr : launch_.input + t * n);
      network_.each_neuron([&](int i) {
        state_.confined = state_.confined & (magnitude(state_.x[i]) <= Lane(launch_.escape));
      });
    }
    if (launch_.last != nullptr) write(batch, state_.x, launch_.last, n);
    if (launch_.moments != nullptr) {
      write(batch, sums_, launch_.moments, moment_count(n));
      write(batch, squares_, launch_.moments + n, moment_count(n));
      for_each_index<1 + mixture_count>([&](auto index) {
        constexpr int m = decltype(index)::value;
        if (team_.rank() == 0) write(batch, mixed[m], launch_.moments + 2 * n + m, moment_count(n));
      });
    }
    team_.sync();
    if (team_.rank() == 0) *saved_ = state_;
  }

 private:
  struct State {
    Vector x;
    MaskOf<Lane> confined;
  };

  using Mixed = Pack<Lane, 1 + mixture_count>;

  WS_INLINE void add_moments(const MaskOf<Lane>& counts, Mixed& mixed) {
    const Lane share = select(counts, Lane(1.0), Lane(0.0));
    network_.each_own_neuron([&](int i) {
      const Lane x = state_.x[i] * share;
      sums_[i] = sums_[i] + x;
      squares_[i] = mul_add(x, x, squares_[i]);
    });
    for_each_index<mixture_count>([&](auto index) {
      constexpr int m = decltype(index)::value;
      Lane mixture(0.0);
      network_.each_neuron(
          [&](int i) { mixture = mul_add(Lane(general_position(i, m)), state_.x[i], mixture); });
      if constexpr (m == 0) mixed[0] = mul_add(mixture * share, mixture, mixed[0]);
      const Lane shifted = mixture + Lane(general_position(m, mixture_count));
      mixed[1 + m] = mixed[1 + m] + share / mul_add(shifted, shifted, Lane(1.0));
    });
  }

  WS_INLINE void write(const Batch<Lane>& batch, const Lane& value, double* to, std::int64_t stride) const {
    const Lane kept = select(state_.confined, value, Lane(not_a_number));
    for (int lane = 0; lane < lane_count<Lane> && batch.holds(lane); ++lane)
      to[batch.network(lane) * stride] = lane_of(kept, lane);
  }

  WS_INLINE void write(const Batch<Lane>& batch, const Vector& values, double* to,
                       std::int64_t stride) const {
    network_.each_own_neuron([&](int i) { write(batch, values[i], to + i, stride); });
  }

  const OrbitLaunch& launch_;
  Team team_;
  Network network_;
  State state_;
  Vector sums_, squares_;
  State* saved_;
};

template <>
struct Kernels<OrbitLaunch> {
  static constexpr int least_size = 1;
  static constexpr int registers(int /*neurons*/) { return 2; }
  template <class Network>
  using Small = Orbits<Network, Alone>;
  template <class Lane, class Team>
  using Large = Orbits<LargeNetwork<Lane, Team>, Team>;
};

}  // namespace weightscape::inline WS_TARGET
