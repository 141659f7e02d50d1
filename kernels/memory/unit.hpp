#pragma once

// A unit of layer L2 (Dogaru and Murgan, ICNN 1995). At each step it replaces its own x_0 by the signal s(t)
// and applies the map; the new x_0 is its rebuilt signal r(t + 1). Its error is the root mean square of
// r(t) - s(t) over t > period / 2.

#include "kernels/dispatch.hpp"
#include "kernels/memory/launch.hpp"
#include "kernels/model/large_network.hpp"
#include "kernels/random.hpp"

namespace weightscape::inline WS_TARGET {

// What all the memory's kernels share, so that they also share their compiled networks.
template <template <class Network, class Team> class Kernel>
struct MemoryKernels {
  static constexpr int least_size = 2;
  static constexpr int registers(int neurons) { return neurons <= 3 ? 4 : 2; }
  template <class Network>
  using Small = Kernel<Network, Alone>;
  template <class Lane, class Team>
  using Large = Kernel<LargeNetwork<Lane, Team>, Team>;
};

WS_CALL double inexact_weight(double weight, WeightErrors weight_errors, std::int64_t unit, int slot) {
  if (weight_errors.quantum > 0) weight = ::rint(weight / weight_errors.quantum) * weight_errors.quantum;
  if (weight_errors.mismatch == 0) return weight;
  return weight +
         weight_errors.mismatch * Random(weight_errors.seed, Stream::mismatch, unit).normal(slot).first;
}

// A batch of networks whose weights may have errors.
template <class Lane>
class InexactBatch : public Batch<Lane> {
 public:
  // Without numbers, a network's weight errors are keyed by its row.
  WS_INLINE InexactBatch(const Model& model, const Points& points, std::int64_t index,
                         const WeightErrors& weight_errors = {}, const std::int64_t* numbers = nullptr)
      : Batch<Lane>(model, points, index), weight_errors_(weight_errors), numbers_(numbers) {}

  [[nodiscard]] WS_INLINE Lane weight(int i, int j) const {
    const Lane exact = Batch<Lane>::weight(i, j);
    return weight_errors_.quantum == 0 && weight_errors_.mismatch == 0
               ? exact
               : with_errors(exact, Slots{this->model().size}.weight(i, j));
  }

 private:
  [[nodiscard]] WS_OUTLINE Lane with_errors(const Lane& exact, int slot) const {
    const Model& model = this->model();
    if (model.constant[slot] == 0 && is_constant(model, slot)) return exact;  // no wire
    return from_lanes<Lane>([&](int lane) {
      const std::int64_t row = this->network(lane);
      return inexact_weight(lane_of(exact, lane), weight_errors_, numbers_ == nullptr ? row : numbers_[row],
                            slot);
    });
  }

  WeightErrors weight_errors_;
  const std::int64_t* numbers_;
};

// Neighbouring GPU threads take different presentations, while a CPU takes them one at a time.
WS_INLINE std::int64_t signal_index(std::int64_t presentation, std::int64_t presentations, int t,
                                    int period) {
  return on_gpu ? t * presentations + presentation : presentation * (period + 1) + t;
}

WS_INLINE int counted_steps(int period) { return period - period / 2; }

// Infinite for a unit that has diverged.
WS_INLINE double error_of(double sum, int period) {
  return sum < infinity ? square_root(sum / counted_steps(period)) : infinity;
}

template <class Network>
WS_INLINE const double* input_at(const Presentation& presentation, const Network& network, int t) {
  return presentation.input == nullptr ? nullptr : presentation.input + t * network.size();
}

template <class Network>
WS_INLINE void clear_state(const Network& network, typename Network::Vector& x) {
  network.each_neuron([&](int i) { network.put(x, i, typename Network::Lane(0.0)); });
}

// Runs the transmitter from x, and hands each sample of its clean signal to keep(t, value).
// Returns the size of the noise, which is NaN in lanes that diverged.
template <class Network, class Keep, class Lane = typename Network::Lane>
WS_INLINE Lane transmit(const Network& network, typename Network::Vector& x, const Presentation& presentation,
                        const Keep& keep) {
  Lane power(0.0);
  MaskOf<Lane> confined = every_lane<Lane>(true);
  for (int t = 0; t <= presentation.period; ++t) {
    if (t > 0) network.step(x, input_at(presentation, network, t - 1));
    network.each_neuron([&](int i) { confined = confined & (magnitude(x[i]) <= Lane(presentation.escape)); });
    power = mul_add(x[0], x[0], power);
    keep(t, x[0]);
  }
  const Lane variance = mul_add(power, Lane(presentation.noise_share / (presentation.period + 1)),
                                Lane(presentation.noise_variance));
  return select(confined, square_root(variance), Lane(not_a_number));
}

// The sum of squared errors of a unit that starts from x. Each step's is handed to watch(t, square).
// The sum only grows, so it stops once no lane is within its limit.
template <class Network, class Signal, class Watch, class Lane = typename Network::Lane>
WS_INLINE Lane listen_from(const Network& network, typename Network::Vector& x,
                           const Presentation& presentation, const Signal& signal, const Lane* limit,
                           const Watch& watch) {
  Lane sum(0.0);
  for (int t = 0; t < presentation.period; ++t) {
    network.put(x, 0, signal(t));
    network.step(x, input_at(presentation, network, t));
    const Lane miss = x[0] - signal(t + 1);
    watch(t, miss * miss);
    if (t < presentation.period / 2) continue;
    sum = mul_add(miss, miss, sum);
    if (limit != nullptr && !any(sum <= *limit)) break;
  }
  return sum;
}

// The same from 0, for a hinted activation. The rebuilt signal is not needed in the first half.
template <Activation Kind, class Network, class Signal, class Lane = typename Network::Lane>
WS_OUTLINE Lane listen_hinted(const Network& network, int period, Signal signal, const Lane& limit) {
  typename Network::Vector x(0.0);
  typename Network::Vector unused;
  for (int t = 0; t < period / 2; ++t) {
    x[0] = signal(t);
    network.template step<static_cast<int>(Kind), 1>(x, unused, nullptr);
  }
  Lane sum(0.0);
  for (int t = period / 2; t < period; ++t) {
    x[0] = signal(t);
    network.template step<static_cast<int>(Kind)>(x, unused, nullptr);
    const Lane miss = x[0] - signal(t + 1);
    sum = mul_add(miss, miss, sum);
    if (!any(sum <= limit)) break;
  }
  return sum;
}

// From 0, by the fastest loop that fits. Only the cheapest activations gain much from a loop of their own.
template <class Network, class Signal, class Lane = typename Network::Lane>
WS_INLINE Lane listen(const Network& network, typename Network::Vector& scratch,
                      const Presentation& presentation, const Signal& signal, const Lane& limit) {
  if constexpr (Network::takes_hints) {
    constexpr Activation tent = Activation::tent;
    constexpr Activation clip = Activation::clip;
    if (presentation.hint == static_cast<int>(tent))
      return listen_hinted<tent>(network, presentation.period, signal, limit);
    if (presentation.hint == static_cast<int>(clip))
      return listen_hinted<clip>(network, presentation.period, signal, limit);
  }
  clear_state(network, scratch);
  return listen_from(network, scratch, presentation, signal, &limit,
                     [](int /*t*/, const Lane& /*square*/) {});
}

}  // namespace weightscape::inline WS_TARGET
