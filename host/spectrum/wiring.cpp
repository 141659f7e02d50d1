#include "host/spectrum/wiring.hpp"

#include <algorithm>

#include "host/engine/structure.hpp"
#include "kernels/system/batch.hpp"

namespace weightscape {
namespace {

// In (1, 2), and in no relation to any other number.
double arbitrary(std::uint64_t item, int draw) {
  return 1 + Random(0, Stream::wiring, item).uniform(draw).first;
}

}  // namespace

WiringAnalysis::WiringAnalysis(const Family& family, int exponents)
    : family_(family), model_(family.on_host()), slots_{model_.size}, exponents_(exponents) {
  if (!family.is_network()) {
    usual_ = wiring_of([&](int i, int j) { return family.pattern()[i][j]; });
    return;
  }
  for (int slot = 0; slot < slots_.count(); ++slot) {
    const bool in_jacobian = slot < slots_.bias(0) || (slot >= slots_.gain(0) && slot < slots_.start(0)) ||
                             slot == slots_.weight_scale();
    if (in_jacobian && !is_constant(model_, slot) && draw_of(model_, slot) < 0)
      varying_slots_.push_back(slot);
  }
  usual_ = wiring_without({});
}

std::map<Wiring, std::vector<std::int64_t>> WiringAnalysis::exceptions(const PointSet& points) const {
  std::map<Wiring, std::vector<std::int64_t>> groups;
  if (!family_.is_network()) return groups;
  // The kernels already watch such blocks for parts that saturation sets apart, and a cut wire is no
  // different. Few neurons make no long chain, and all their tangent vectors are cheap.
  const auto is_watched = [](const WiringBlock& block) {
    return block.may_decouple || block.neurons.size() == 1;
  };
  if (model_.size <= small_size && std::ranges::all_of(usual_.whole, is_watched) &&
      std::ranges::all_of(usual_.conditional, is_watched))
    return groups;
  std::map<std::vector<int>, std::vector<std::int64_t>*> known;  // null where the wiring is the usual one
  std::vector<int> zeros;
  const std::vector<double> columns = family_.columns_of(points, {0, points.count});
  for (std::int64_t row = 0; row < points.count; ++row) {
    const auto is_zero = [&](int slot) {
      return slot_value(model_, slot, columns.data() + row * model_.parameters, 0) == 0;
    };
    zeros.clear();
    std::ranges::copy_if(varying_slots_, std::back_inserter(zeros), is_zero);
    if (model_.draws != nullptr && is_zero(slots_.spread())) {
      zeros.push_back(slots_.spread());
      for (int slot = 0; slot < slots_.linear(0, 0); ++slot) {
        if (draw_of(model_, slot) >= 0 && is_zero(slot)) zeros.push_back(slot);
      }
    }
    if (zeros.empty()) continue;
    const auto [group, is_new] = known.try_emplace(zeros, nullptr);
    if (is_new) {
      if (const Wiring wiring = wiring_without(zeros); wiring != usual_) group->second = &groups[wiring];
    }
    if (group->second != nullptr) group->second->push_back(row);
  }
  return groups;
}

bool WiringAnalysis::may_cancel(const Wiring& wiring, const PointSet& points, std::int64_t row) const {
  if (!family_.is_network() || model_.jacobian.flat || model_.jacobian.piecewise) return true;
  const Numbers numbers = numbers_at(family_.columns_of(points, {row, 1}).data(),
                                     points.samples.empty() ? 0 : points.samples[row]);
  const auto falls_short = [&](const WiringBlock& block) {
    return rank_of(block, numbers, false) < block.structural_rank;
  };
  return std::ranges::any_of(wiring.whole, falls_short) ||
         std::ranges::any_of(wiring.conditional, falls_short);
}

WiringAnalysis::Numbers WiringAnalysis::numbers_at(const double* point, std::int64_t sample) const {
  Numbers numbers(slots_.count());
  for (int slot = 0; slot < slots_.count(); ++slot) numbers[slot] = slot_value(model_, slot, point, sample);
  return numbers;
}

Wiring WiringAnalysis::wiring_without(const std::vector<int>& zero_slots) const {
  std::vector<double> point(model_.parameters);
  for (int i = 0; i < model_.parameters; ++i) point[i] = arbitrary(0, i);
  Numbers numbers = numbers_at(point.data(), 0);
  for (const int slot : zero_slots) numbers[slot] = 0;
  Wiring wiring = wiring_of(
      [&](int i, int j) { return through_weight(numbers, i, j) != 0 || numbers[slots_.linear(i, j)] != 0; });
  for (std::vector<WiringBlock>* blocks : {&wiring.whole, &wiring.conditional}) {
    for (WiringBlock& block : *blocks) block.rank = rank_of(block, numbers, true);
    std::erase_if(*blocks, [](const WiringBlock& block) { return block.rank == 0; });
  }
  return wiring;
}

Wiring WiringAnalysis::wiring_of(const IsWire& is_wire) const {
  Wiring wiring{blocks_from(0, is_wire), {}};
  if (model_.drive > 0) wiring.conditional = blocks_from(model_.drive, is_wire);
  return wiring;
}

// The Jacobian's entry, without the linear part, where the activation has a slope of 1.
double WiringAnalysis::through_weight(const Numbers& numbers, int i, int j) const {
  const int sloped = model_.network.activity ? j : i;
  return numbers[slots_.weight(i, j)] * numbers[slots_.weight_scale()] * numbers[slots_.gain(sloped)] *
         numbers[slots_.amplitude(sloped)];
}

std::vector<WiringBlock> WiringAnalysis::blocks_from(int first_neuron, const IsWire& is_wire) const {
  const auto pattern_among = [&](const std::vector<int>& neurons) {
    Pattern pattern;
    for (const int i : neurons) {
      pattern.emplace_back();
      for (const int j : neurons) pattern.back().push_back(is_wire(i, j));
    }
    return pattern;
  };
  std::vector<int> all(model_.size - first_neuron);
  std::iota(all.begin(), all.end(), first_neuron);
  std::vector<WiringBlock> blocks;
  for (std::vector<int>& neurons : strong_components(pattern_among(all))) {
    for (int& neuron : neurons) neuron += first_neuron;
    const Pattern pattern = pattern_among(neurons);
    const bool sparse =
        std::ranges::any_of(pattern, [](const auto& row) { return std::ranges::contains(row, false); });
    const int rank = structural_rank(pattern);
    if (rank > 0)
      blocks.push_back(
          {neurons, rank, rank, neurons.size() > 1 && (sparse || !model_.jacobian.constant_factor)});
  }
  return blocks;
}

int WiringAnalysis::rank_of(const WiringBlock& block, const Numbers& numbers, bool slopes_vary) const {
  const int n = static_cast<int>(block.neurons.size());
  const int vectors = exponents_ < block.structural_rank ? exponents_ + 1 : n;
  int step = 0;
  const int rank = numerical_rank(n, vectors, [&] {
    ++step;
    std::vector<double> slopes(model_.size, 1);
    for (const int i : block.neurons) {
      if (slopes_vary && model_.network.activations[i] != Activation::identity)
        slopes[i] = arbitrary(step, i);
    }
    std::vector<double> jacobian;
    for (const int j : block.neurons) {
      for (const int i : block.neurons)
        jacobian.push_back(numbers[slots_.linear(i, j)] +
                           slopes[model_.network.activity ? j : i] * through_weight(numbers, i, j));
    }
    return jacobian;
  });
  return rank < vectors ? std::min(rank, block.structural_rank) : block.structural_rank;
}

}  // namespace weightscape
