#pragma once

#include <random>

#include "host/study/study.hpp"

namespace weightscape {

struct StructuredNetwork {
  Study study;
  std::string description;
};

// A random network of 2 to 14 neurons with one of the structures that people build: modules, a chain, a ring,
// two layers, sparse wiring, low rank, or a few levels of weight. It has any activations, form, linear part,
// drive and precision, and no parameters. Its numbers are exact in single precision, but for the scale of
// low-rank weights.
StructuredNetwork structured_network(std::mt19937_64& random);

}  // namespace weightscape
