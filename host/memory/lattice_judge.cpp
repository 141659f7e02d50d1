#include "host/memory/lattice_judge.hpp"

namespace weightscape {

LatticeJudge::LatticeJudge(LatticeTrials& trials)
    : trials_(trials),
      neighbours_(block_size << (std::clamp<std::size_t>(memory().inputs.size(), 2, 6) - 2)) {}

std::int64_t LatticeJudge::neighbours_in(const Lattice& lattice) const {
  return product(lattice) > (memory().filter ? 3 : 16) * neighbours_ ? neighbours_ : 0;
}

// The two margins add as squares (Newcombe, Stat. Med. 17, 873, 1998).
double LatticeJudge::bound_of(const Lattice& lattice, const Rate& near, double deviations) const {
  if (!distant_ || neighbours_in(lattice) == 0) return near.bound(deviations);
  const double margin =
      std::hypot(near.bound(deviations) - near.value(), distant_->bound(deviations) - distant_->value());
  return near.value() + distant_->value() + std::copysign(margin, deviations);
}

// Its trials end once the verdict is clear.
Rate LatticeJudge::misses_on(const Lattice& lattice, const Criterion& criterion, std::optional<int> chip) {
  using enum LatticeTrials::Tolerance;
  const auto misses = [&](const Score& score) {
    return criterion.by_winner ? score.wrong_winner : score.wrong_best;
  };
  // The choice of proportions can be rough, since the size is measured afresh.
  const std::int64_t trials =
      criterion.purpose == Purpose::lattice_search
          ? std::min(memory().trials, std::max<std::int64_t>(4000, memory().trials / 4))
          : memory().trials;
  const LatticeTrials::Test test{criterion.purpose, criterion.by_winner ? calibrated : none, chip,
                                 neighbours_in(lattice), trials};
  return misses(trials_.score(lattice, test, [&](const Score& so_far) {
    return bound_of(lattice, misses(so_far), decisive_deviations) < allowed_misses ||
           bound_of(lattice, misses(so_far), -decisive_deviations) > allowed_misses;
  }));
}

Rate LatticeJudge::rough_misses(const Lattice& lattice) {
  if (!trials_.box().fits(lattice)) return {1e3, 1e3};
  return misses_on(lattice, {Purpose::lattice_search}, std::nullopt);
}

// A bound also allows for the draw of the chips, by the normal approximation to their binomial count.
int LatticeJudge::chips_needed(const Criterion& criterion) const {
  const double yield = criterion.yield > 0 ? criterion.yield : memory().yield;
  const double needed = chips() * yield + criterion.deviations * std::sqrt(chips() * yield * (1 - yield));
  return std::clamp(static_cast<int>(std::ceil(needed - 1e-9)), 1, chips());
}

bool LatticeJudge::passes(const Lattice& lattice, const Criterion& criterion) {
  if (!trials_.box().fits(lattice)) return false;
  const auto within = [&](const Rate& near) {
    return bound_of(lattice, near, criterion.deviations) <= allowed_misses;
  };
  if (criterion.purpose == Purpose::lattice_search) return within(rough_misses(lattice));
  int wanted = chips_needed(criterion);
  for (int chip = 0; wanted > 0 && wanted <= chips() - chip; ++chip)
    wanted -= within(misses_on(lattice, criterion, chip)) ? 1 : 0;
  return wanted == 0;
}

std::vector<double> LatticeJudge::misses_by_chip(const Lattice& lattice) {
  std::vector<double> misses;
  for (int chip = 0; chip < chips(); ++chip) {
    const Score score = trials_.score(
        lattice, {.purpose = Purpose::lattice_check, .chip = chip, .neighbours = neighbours_in(lattice)});
    misses.push_back(bound_of(lattice, score.wrong_best, 0));
  }
  std::ranges::sort(misses);
  return misses;
}

Rate LatticeJudge::distant_misses(const Lattice& lattice, Purpose purpose, double operations,
                                  std::int64_t least_trials) {
  LatticeTrials::Test whole{.purpose = purpose,
                            .trials = trials_.affordable_trials(lattice, operations, least_trials)};
  const auto beyond_neighbours = [&](const Score& so_far) {
    LatticeTrials::Test near = whole;
    near.neighbours = neighbours_in(lattice);
    near.trials = std::lround(so_far.wrong_best.trials);
    return Rate{so_far.wrong_best.count - trials_.score(lattice, near).wrong_best.count,
                so_far.wrong_best.trials};
  };
  return beyond_neighbours(trials_.score(lattice, whole, [&](const Score& so_far) {
    return beyond_neighbours(so_far).bound(-deviations_for_95) > most_distant_misses;
  }));
}

}  // namespace weightscape
