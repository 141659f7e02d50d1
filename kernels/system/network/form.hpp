#pragma once

// Networks of weights:
//   rate form:      x' = A x + f(W x + b)
//   activity form:  x' = A x + W f(x) + b      with f_i(u) = amplitude_i phi_i(gain_i u)

#include <cstdint>

#include "kernels/portability.hpp"

namespace weightscape {

enum class Activation : std::uint8_t {
  tent,
  tanh,
  logistic,
  clip,
  identity,
  square,
  cube,
  abs,
  relu,
  sin,
  gauss
};

// A network's hint is its activation, if that is its only one, and it is in the rate form and has no linear
// part, gain or amplitude.
struct NetworkForm {
  bool activity;
  bool linear;                      // A may differ from 0
  bool scaled;                      // a gain or an amplitude may differ from 1
  bool mixed;                       // the neurons' activations differ
  std::uint32_t first_activations;  // those of a small network, four bits each
  const Activation* activations;
  const std::uint8_t* factors_out;  // the neuron's slope multiplies a whole row or column of the Jacobian
};

inline namespace WS_TARGET {

// Where a network's numbers lie among the model's.
struct Slots {
  int n;

  [[nodiscard]] WS_INLINE constexpr int weight(int i, int j) const { return i * n + j; }
  [[nodiscard]] WS_INLINE constexpr int linear(int i, int j) const { return (n + i) * n + j; }
  [[nodiscard]] WS_INLINE constexpr int bias(int i) const { return 2 * n * n + i; }
  [[nodiscard]] WS_INLINE constexpr int gain(int i) const { return bias(n) + i; }
  [[nodiscard]] WS_INLINE constexpr int amplitude(int i) const { return gain(n) + i; }
  [[nodiscard]] WS_INLINE constexpr int start(int i) const { return amplitude(n) + i; }
  [[nodiscard]] WS_INLINE constexpr int weight_scale() const { return start(n); }
  [[nodiscard]] WS_INLINE constexpr int input_scale() const { return weight_scale() + 1; }
  [[nodiscard]] WS_INLINE constexpr int spread() const { return input_scale() + 1; }
  [[nodiscard]] WS_INLINE constexpr int count() const { return spread() + 1; }
};

}  // namespace WS_TARGET
}  // namespace weightscape
