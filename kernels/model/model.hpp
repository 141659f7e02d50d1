#pragma once

#include <cstddef>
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

// Networks up to this size live in registers.
inline constexpr int small_size = 4;
// A wide CPU's spectra stretch that to this size, for networks without a linear part.
inline constexpr int stretched_size = 5;

struct Term {
  int parameter;
  double coefficient;
};

// A family of networks. Each of its numbers has a slot, and is affine in the parameters:
// constant[slot] plus the terms from first_term[slot] to first_term[slot + 1].
//   rate form:      x' = A x + f(W x + b)
//   activity form:  x' = A x + W f(x) + b      with f_i(u) = amplitude_i phi_i(gain_i u)
struct Model {
  int size;
  int drive;  // the transmitted neurons come first
  int parameters;
  bool single;
  bool activity;
  bool linear;                      // A may differ from 0
  bool scaled;                      // a gain or an amplitude may differ from 1
  bool piecewise;                   // every activation is piecewise linear
  bool flat;                        // some activation has a flat piece
  bool mixed;                       // the neurons' activations differ
  std::uint32_t first_activations;  // those of a small network, four bits each
  const Activation* activations;
  const std::uint8_t* bare;  // the neuron's slope multiplies a whole row or column of the Jacobian
  const double* constant;
  const int* first_term;
  const Term* terms;
  // In an ensemble, a weight also deviates by the spread times one of its sample's random numbers.
  const std::int32_t* draws;  // which one each weight takes, or -1; null without an ensemble
  std::uint64_t seed;
};

// One row of parameter values for each network.
struct Points {
  const double* values;
  std::int64_t count;
  const std::int32_t* order = nullptr;    // the row of each network, if not its own
  const double* starts = nullptr;         // row by neuron, in place of the model's
  const std::int64_t* samples = nullptr;  // of an ensemble, for each row; or all 0
};

// How a kernel groups networks into batches, and the memory that each batch needs.
struct Footprint {
  int lanes;
  std::size_t batch_bytes;
};

// What every kernel is told.
struct NetworkLaunch {
  Model model;
  Points points;
  bool in_registers;
  bool lone;  // a large network or two, which would leave a CPU's lanes empty. It changes no bits.
  std::byte* memory;
  std::size_t batch_bytes;
  std::int64_t batches;
};

// A kernel's loop may have a copy for one activation, in which nothing else is optional: the network is in
// the rate form, and has no linear part, gain or amplitude. It gives the same bits. Its hint is that
// activation.
inline constexpr int no_hint = -1;

inline namespace WS_TARGET {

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
