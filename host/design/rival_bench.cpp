#include "host/design/rival_bench.hpp"

#include "host/memory/lattice.hpp"

namespace weightscape {
namespace {

// The share of misses at which structures are compared, and by how much a lattice must then widen to pass.
constexpr double tried_misses = 0.08;
constexpr double widening = 1.5;
// There, misses fall as about this power of the spacing.
constexpr double steepness = 3.5;

// From a unit to the nearest others, by rising distance.
std::vector<std::vector<int>> nearest_offsets(int inputs) {
  const std::int64_t count = block_size << std::clamp(inputs - 2, 0, 4);
  const std::int64_t reach = std::lround(std::pow(count, 1.0 / inputs) / 2) + 1;
  const Lattice lattice(inputs, 2 * reach + 1);
  std::vector<std::int64_t> units;
  Neighbours(lattice, count).append(product(lattice) / 2, units);
  std::vector<std::vector<int>> offsets;
  for (std::int64_t unit : units) {
    offsets.emplace_back();
    for (int i = 0; i < inputs; ++i, unit /= lattice[0])
      offsets.back().push_back(static_cast<int>(unit % lattice[0] - reach));
  }
  return offsets;
}

}  // namespace

RivalBench::RivalBench(const Study& study, const MemorySpec& chip, int inputs, int trials, Engine& random)
    : resonator_(study), chip_(chip) {
  const std::vector<std::vector<int>> nearest = nearest_offsets(inputs);
  while (std::ssize(patterns_) < trials) {
    std::ranges::generate(patterns_.emplace_back(inputs), [&] { return uniform(random, -1, 1); });
    draw_rivals(nearest, random);
  }
}

// One from each of some runs of the list, which lengthen with the distance. A win from further away would
// survive in a coarser lattice, so it counts for more.
void RivalBench::draw_rivals(const std::vector<std::vector<int>>& nearest, Engine& random) {
  for (std::int64_t first = 0, left = block_size; left > 0; --left) {
    const auto start = static_cast<double>(std::max<std::int64_t>(first, 1));
    const double growth =
        std::pow(static_cast<double>(nearest.size()) / start, 1 / static_cast<double>(left));
    const std::int64_t run = std::clamp<std::int64_t>(std::lround(start * (growth - 1)), 1,
                                                      std::ssize(nearest) - first - left + 1);
    const std::vector<int>& offset = nearest[first + random() % run];
    const int rows = std::abs(std::ranges::max(offset, {}, [](int row) { return std::abs(row); }));
    rivals_.push_back({offset, static_cast<double>(run * rows * rows), random()});
    first += run;
  }
}

RivalBench::Verdict RivalBench::judge(Device& device, const Structure& structure, Control& control) const {
  const int inputs = structure.inputs();
  PointSet patterns;
  Units units;
  for (const std::vector<double>& share : patterns_) {
    const std::vector<double> pattern = structure.point_at(share);
    structure.append_network(pattern, patterns);
    std::vector<double> prototype(inputs);
    for (const Rival& rival : std::span(rivals_).subspan(units.prototypes.count, block_size)) {
      for (int i = 0; i < inputs; ++i) prototype[i] = pattern[i] + rival.offset[i] * structure.spacing[i];
      structure.append_unit(prototype, chip_, rival.errors, units.prototypes);
    }
  }
  units.tolerances.resize(units.prototypes.count);
  const Signals signals =
      resonator_.transmit(device, patterns, numbers_from(first_number(Purpose::design), patterns.count));
  // Backwards, so that a tie goes to a rival.
  std::vector<std::int64_t> numbers = numbers_from(0, units.prototypes.count);
  std::ranges::reverse(numbers);
  double misses = 1;
  std::vector<double> confused(inputs, 1);
  for (const Match& match : resonator_.recall(device, units, signals, {.unit_numbers = numbers}, control)) {
    const Rival& winner = match.best_unit < 0 ? rivals_.back() : rivals_[numbers[match.best_unit]];
    misses += winner.weight;
    for (int i = 0; i < inputs; ++i) confused[i] += winner.offset[i] == 0 ? 0 : winner.weight;
  }
  const double excess = std::pow(misses / static_cast<double>(patterns.count) / tried_misses, 1 / steepness);
  const double mean_confused = std::ranges::fold_left(confused, 0.0, std::plus()) / inputs;
  Verdict verdict;
  for (int i = 0; i < inputs; ++i) {
    verdict.counts.push_back(2 * structure.half_width(i) / (structure.spacing[i] * excess * widening));
    verdict.spacing.push_back(structure.spacing[i] * excess * std::pow(confused[i] / mean_confused, 0.1));
  }
  return verdict;
}

}  // namespace weightscape
