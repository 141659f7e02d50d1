#include "host/spectrum/passes.hpp"

#include <algorithm>

namespace weightscape {
namespace {

// Small blocks of a large network share a frame, for as long as that costs less than another pass of the
// orbit.
std::vector<BlockGroup> group(const std::vector<WiringBlock>& blocks, int neurons, int vectors) {
  std::vector<BlockGroup> groups;
  for (const WiringBlock& block : blocks) {
    const int size = static_cast<int>(block.neurons.size());
    const int computed = std::min(block.rank, vectors);
    const auto has_room = [&](const SpectrumRequest& others) {
      const int together = others.size + size;
      return neurons > wide_size &&
             together * together * (others.computed + computed) <= neurons * (neurons + 30);
    };
    if (groups.empty() || !has_room(groups.back().request)) groups.emplace_back().request.outside = ~0U;
    BlockGroup& last = groups.back();
    SpectrumRequest& request = last.request;
    const auto number = static_cast<std::int16_t>(request.blocks++);
    last.neurons.insert(last.neurons.end(), block.neurons.begin(), block.neurons.end());
    last.block_of.insert(last.block_of.begin() + request.size, size, number);
    last.block_of.insert(last.block_of.end(), computed, number);
    request.size += size;
    request.rank += block.rank;
    request.reported = request.computed += computed;
    request.may_decouple = request.may_decouple || block.may_decouple;
    if (neurons > wide_size) continue;
    request.outside &= (1U << neurons) - 1;
    for (const int neuron : block.neurons) request.outside &= ~(1U << neuron);
  }
  return groups;
}

}  // namespace

SpectrumRequest BlockGroup::upload(int first_neuron, const Model& model, Workspace& workspace) const {
  SpectrumRequest uploaded = request;
  if (request.computed > 0 && !is_contiguous(request, first_neuron, model)) {
    uploaded.variables = workspace.put(neurons);
    uploaded.block_of = workspace.put(block_of);
  }
  return uploaded;
}

std::vector<Pass> plan_passes(const Wiring& wiring, int neurons, int vectors) {
  const std::vector<BlockGroup> whole = group(wiring.whole, neurons, vectors);
  const std::vector<BlockGroup> conditional = group(wiring.conditional, neurons, vectors);
  std::vector<Pass> passes(std::max({std::size_t{1}, whole.size(), conditional.size()}));
  for (std::size_t i = 0; i < whole.size(); ++i) passes[i].whole = whole[i];
  for (std::size_t i = 0; i < conditional.size(); ++i) passes[i].conditional = conditional[i];
  return passes;
}

SpectrumRequest request_for(const std::vector<WiringBlock>& blocks, int reported) {
  SpectrumRequest request{};
  request.reported = reported;
  for (const WiringBlock& block : blocks) request.rank += block.rank;
  request.computed = std::min(reported, request.rank);
  return request;
}

}  // namespace weightscape
