#pragma once

// With its neurons sorted by the strongly connected components of its wiring, a network's Jacobian is block
// triangular, and its spectrum is the union of the diagonal blocks' spectra. Taken one at a time, no block
// can hide behind another, and the passing growth along a feed-forward chain biases none of them.

#include <map>

#include "host/engine/family.hpp"

namespace weightscape {

struct WiringBlock {
  std::vector<int> neurons;  // in the kernels' order
  int structural_rank;       // how many exponents the places of its zeros let be finite
  int rank;                  // at most that; less for weights of low rank
  bool may_decouple;         // see SpectrumRequest

  auto operator<=>(const WiringBlock&) const = default;
};

// The blocks that have a finite exponent: of the whole Jacobian, and of its response part.
struct Wiring {
  std::vector<WiringBlock> whole, conditional;

  auto operator<=>(const Wiring&) const = default;
};

class WiringAnalysis {
 public:
  // Ranks are worked out only as far as they could affect so many exponents. The family must outlive it.
  WiringAnalysis(const Family& family, int exponents);

  // At almost all values of the parameters.
  [[nodiscard]] const Wiring& usual() const { return usual_; }
  // The rows of the points at which a parameter cuts a wire and so changes the wiring.
  [[nodiscard]] std::map<Wiring, std::vector<std::int64_t>> exceptions(const PointSet& points) const;
  // Whether, at one point, a tangent vector can become zero by cancellation. With smooth activations it
  // cannot, unless the Jacobian at equal slopes has a lower rank than the places of its zeros allow.
  [[nodiscard]] bool may_cancel(const Wiring& wiring, const PointSet& points, std::int64_t row) const;

 private:
  using Numbers = std::vector<double>;  // a network's, by slot
  using IsWire = std::function<bool(int to, int from)>;

  [[nodiscard]] Numbers numbers_at(const double* point, std::int64_t sample) const;
  [[nodiscard]] Wiring wiring_without(const std::vector<int>& zero_slots) const;
  [[nodiscard]] Wiring wiring_of(const IsWire& is_wire) const;
  [[nodiscard]] std::vector<WiringBlock> blocks_from(int first_neuron, const IsWire& is_wire) const;
  [[nodiscard]] double through_weight(const Numbers& numbers, int i, int j) const;
  [[nodiscard]] int rank_of(const WiringBlock& block, const Numbers& numbers, bool slopes_vary) const;

  const Family& family_;
  Model model_;
  Slots slots_;
  int exponents_;
  std::vector<int> varying_slots_;  // of the Jacobian, apart from the weights that an ensemble draws
  Wiring usual_;
};

}  // namespace weightscape
