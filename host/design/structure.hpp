#pragma once

// The structures among which `design` searches: rate-form networks whose neuron 0 transmits.

#include <random>
#include <span>
#include <weightscape/options.hpp>

#include "host/engine/family.hpp"

namespace weightscape {

using Engine = std::mt19937_64;

// The standard library's distributions differ between its versions, and a seed must not.
double uniform(Engine& random, double low, double high);
double normal(Engine& random);

using Shares = std::vector<std::vector<double>>;  // points of a box from -1 to 1

struct DesignSpace {
  int neurons = 0, inputs = 0, wires = 0;
  std::vector<Activation> activations;
  double max_weight = api::DesignOptions().max_weight;
};

struct Structure {
  std::vector<Activation> activations;
  std::vector<int> wires;  // where the non-zero weights are, row by row. The first ones carry the inputs.
  // Each wire's weight, which for an input is the middle of the box; each neuron's bias; and the logarithm of
  // half of the box's width along each input.
  std::vector<double> genes;
  std::vector<double> spacing{};  // along each input, of the lattice on which a RivalBench tries it; or empty

  [[nodiscard]] int neurons() const { return static_cast<int>(activations.size()); }
  [[nodiscard]] int inputs() const { return static_cast<int>(genes.size() - wires.size()) - neurons(); }
  [[nodiscard]] double half_width(int input) const;
  [[nodiscard]] std::vector<double> corner(double side) const;  // -1 for the low one, 1 for the high
  [[nodiscard]] double log_volume() const;
  void scale_box(double factor);
  // By how much its weights exceed the limit anywhere in the box, in all.
  [[nodiscard]] double excess_over(double max_weight) const;

  // The distance between two levels of its weights. See memory.bits.
  [[nodiscard]] double quantum(int bits) const;
  // With its fixed weights on those levels, or as it is for 0 bits.
  [[nodiscard]] Structure on_levels(int bits) const;

  // So many half widths from the middle of the box.
  [[nodiscard]] std::vector<double> point_at(const std::vector<double>& shares, double reach = 1) const;
  // Appends all weights and then the biases, for the network with these inputs.
  void append_network(std::span<const double> inputs, PointSet& points) const;
  // The same with the chip's mismatch, which the key fixes.
  void append_unit(std::span<const double> inputs, const MemorySpec& chip, std::uint64_t key,
                   PointSet& points) const;

  [[nodiscard]] std::vector<double> flattened() const;
  static Structure unflattened(std::span<const double> values, const DesignSpace& space);
};

Structure random_structure(const DesignSpace& space, Engine& random);
// With one discrete choice changed: a wire, which wire is an input, or an activation.
Structure mutated(Structure structure, const DesignSpace& space, Engine& random);
// The study's own, if it lies in the space. Its fixed weights become any further inputs.
std::optional<Structure> structure_of(const Study& study, const DesignSpace& space);

// The base study with this structure, its numbers rounded to four decimals, and axes over its box.
Study study_of(const Structure& exact, const Study& base);
// The base study with these activations, and with every weight and bias a parameter, in the order of
// append_network, which is also their sorted order. One family of it holds a whole population.
Study open_study(const std::vector<Activation>& activations, const Study& base);

}  // namespace weightscape
