#pragma once

// The values that a chip's converters can give a weight. See memory.bits.

#include "host/engine/family.hpp"

namespace weightscape {

// The values of one input at which its weight is on a level: origin + k spacing. A spacing of 0 is any value.
struct Levels {
  double origin = 0, spacing = 0;
};

// The distance between two levels of a weight, up to the largest anywhere in the box; 0 without memory.bits.
double weight_quantum(const Study& study);

// With each weight that no input changes on its nearest level.
Study with_fixed_weights_rounded(Study study, double quantum);

// For each input, by the first weight that is linear in it alone.
std::vector<Levels> input_levels(const Study& study);

}  // namespace weightscape
