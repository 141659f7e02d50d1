#pragma once

#include "kernels/memory/unit.hpp"

namespace weightscape::inline WS_TARGET {

// A transmitter and a real receiver a lane: synchronisation as measured, not as an exponent predicts it.
template <class Network, class Team>
class Receivers {
  using Lane = typename Network::Lane;
  using Vector = typename Network::Vector;

 public:
  WS_INLINE Receivers(const ReceiverLaunch& launch, Arena& arena, Team team)
      : launch_(launch),
        team_(team),
        network_(launch.model, arena, team),
        state_{network_.vector(arena), network_.vector(arena), Lane(0.0), Lane(0.0)},
        saved_(arena.take<State>(1)) {}

  WS_OUTLINE void run(std::int64_t index) {
    const FlawedBatch<Lane> batch(launch_.model, launch_.points, index);
    const int n = network_.size();
    network_.load(batch, launch_.from == 0);
    if (launch_.from == 0) {
      network_.each_neuron([&](int i) { network_.put(state_.sent, i, batch.number(Slots{n}.start(i))); });
      clear_state(network_, state_.received);
    } else {
      state_ = *saved_;
    }
    for (std::int64_t t = launch_.from; t < launch_.to; ++t) {
      const double* input = launch_.input == nullptr ? nullptr : launch_.input + (t - launch_.from) * n;
      if (t >= launch_.switch_on) receive(t, input);
      network_.step(state_.sent, input);
      if (t >= launch_.settled) compare();
    }
    team_.sync();
    if (team_.rank() != 0) return;
    *saved_ = state_;
    for (int lane = 0; lane < lane_count<Lane> && batch.holds(lane); ++lane) {
      const double gap = lane_of(state_.gap, lane);
      launch_.worst_gap[batch.network(lane)] = gap == 0 ? 0 : gap / lane_of(state_.size, lane);
    }
  }

 private:
  struct State {
    Vector sent, received;
    Lane gap, size;
  };

  WS_INLINE void receive(std::int64_t t, const double* input) {
    const int drive = launch_.model.drive;
    network_.each_neuron([&](int i) {
      if (i >= drive) return;
      const Lane noise(launch_.noise[(t * drive + i) & (launch_.noise_length - 1)]);
      state_.size = larger(state_.size, magnitude(state_.sent[i]));
      network_.put(state_.received, i, mul_add(noise, state_.size, state_.sent[i]));
    });
    network_.step(state_.received, input);
  }

  WS_INLINE void compare() {
    network_.each_neuron([&](int i) {
      if (i < launch_.model.drive) return;
      const Lane gap = magnitude(state_.received[i] - state_.sent[i]);
      state_.gap = larger(state_.gap, select(gap < Lane(infinity), gap, Lane(infinity)));
      state_.size = larger(state_.size, magnitude(state_.sent[i]));
    });
  }

  const ReceiverLaunch& launch_;
  Team team_;
  Network network_;
  State state_;
  State* saved_;
};

template <>
struct Kernels<ReceiverLaunch> : MemoryKernels<Receivers> {};

}  // namespace weightscape::inline WS_TARGET
