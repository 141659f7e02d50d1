#pragma once

// A kernel follows an orbit with one request for each of the two spectra. A network whose wiring has several
// blocks may need several such passes along the same orbit.

#include "host/spectrum/wiring.hpp"

namespace weightscape {

// A SpectrumRequest, with its arrays on the host.
struct BlockGroup {
  SpectrumRequest request{};
  std::vector<std::int16_t> neurons, block_of;

  [[nodiscard]] SpectrumRequest upload(int first_neuron, const Model& model, Workspace& workspace) const;
};

struct Pass {
  BlockGroup whole, conditional;
};

// At least one. Each block gets so many tangent vectors, or as many as its rank.
std::vector<Pass> plan_passes(const Wiring& wiring, int neurons, int vectors);

// The request for the largest `reported` exponents of all these blocks.
SpectrumRequest request_for(const std::vector<WiringBlock>& blocks, int reported);

}  // namespace weightscape
