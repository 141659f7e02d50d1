#include "host/design/campaign.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "host/design/cmaes.hpp"

namespace weightscape {
namespace {

constexpr int screened = 2000;

struct Stage {
  std::size_t lineages;
  int generations, effort;
};
constexpr std::array stages{Stage{18, 25, 0}, Stage{6, 50, 1}, Stage{2, 100, 1}, Stage{1, 60, 3}};

struct Lineage {
  Structure structure;
  Cmaes evolution;
  double recent_score = 0;
};

Lineage start_lineage(Structure structure, double spread) {
  std::vector<double> spreads(structure.genes.size(), spread);
  std::fill(spreads.end() - structure.inputs(), spreads.end(), 3 * spread);  // logarithms of widths
  Cmaes evolution(structure.genes, spreads, population);
  return {std::move(structure), std::move(evolution)};
}

// To the median of what the generation suggests.
void adapt_spacing(std::vector<double>& spacing, std::span<const Guess> generation) {
  std::vector<const Guess*> tried;
  for (const Guess& guess : generation) {
    if (!guess.spacing.empty()) tried.push_back(&guess);
  }
  if (tried.empty()) return;
  spacing.resize(tried[0]->spacing.size());
  for (std::size_t i = 0; i < spacing.size(); ++i) {
    std::ranges::sort(tried, {}, [&](const Guess* guess) { return guess->spacing[i]; });
    spacing[i] = tried[tried.size() / 2]->spacing[i];
  }
}

void advance(std::span<Lineage> lineages, const Guide& guide, int effort, Engine& random) {
  std::vector<Structure> generation;
  for (Lineage& lineage : lineages) {
    for (std::vector<double>& genes : lineage.evolution.ask(random))
      generation.push_back({lineage.structure.activations, lineage.structure.wires, std::move(genes),
                            lineage.structure.spacing});
  }
  const std::vector<Guess> guesses = guide.judge(generation, random(), effort);
  for (std::size_t l = 0; l < lineages.size(); ++l) {
    std::vector<double> scores;
    for (const Guess& guess : std::span(guesses).subspan(l * population, population))
      scores.push_back(guess.score);
    lineages[l].evolution.tell(scores);
    lineages[l].structure.genes = lineages[l].evolution.mean();
    adapt_spacing(lineages[l].structure.spacing, std::span(guesses).subspan(l * population, population));
    std::ranges::sort(scores, std::greater());
    lineages[l].recent_score += 0.25 * (scores[population / 4] - lineages[l].recent_score);
  }
}

}  // namespace

std::vector<Structure> run_campaign(const Guide& guide, const DesignSpace& space,
                                    const std::vector<Structure>& elites, Engine& random,
                                    const std::function<void()>& tick) {
  std::vector<Lineage> lineages;
  if (!elites.empty()) {
    for (int i = 0; i < 7; ++i)
      lineages.push_back(start_lineage(mutated(elites[random() % elites.size()], space, random), 0.05));
    // An elite would win every early stage, so only every other campaign has one.
    if (random() % 2 == 0) lineages.push_back(start_lineage(elites[random() % elites.size()], 0.03));
  }
  std::vector<Structure> newcomers(screened);
  std::ranges::generate(newcomers, [&] { return random_structure(space, random); });
  const std::vector<Guess> guesses = guide.judge(newcomers, random(), 0);
  std::vector<std::size_t> order(newcomers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return guesses[i].score; });
  for (std::size_t i = 0; lineages.size() < stages[0].lineages; ++i)
    lineages.push_back(start_lineage(newcomers[order[i]], 0.07));

  for (std::size_t left = lineages.size(); const Stage& stage : stages) {
    std::ranges::stable_sort(std::span(lineages).first(std::exchange(left, stage.lineages)), std::greater(),
                             &Lineage::recent_score);
    for (int generation = 0; generation < stage.generations; ++generation) {
      tick();
      advance(std::span(lineages).first(stage.lineages), guide, stage.effort, random);
    }
  }
  return {lineages[0].structure, lineages[1].structure};
}

}  // namespace weightscape
