#include "host/memory/lattice_search.hpp"

#include <algorithm>
#include <cmath>

namespace weightscape {
namespace {

using Tolerance = LatticeTrials::Tolerance;

// Trials stop early only this far from the limit, where looking many times does little harm.
constexpr double decisive_deviations = 3.5;

// Whether the rate's bound at this many deviations is within the limit, after all the trials.
bool passes(LatticeTrials& trials, const Lattice& lattice, Purpose purpose, double deviations,
            bool by_winner = false) {
  const auto misses = [&](const Score& score) { return by_winner ? score.wrong_winner : score.wrong_best; };
  const Score score = trials.score(
      lattice, purpose, by_winner ? Tolerance::calibrated : Tolerance::none, [&](const Score& so_far) {
        // The choice of proportions can be rough, since the size is measured afresh.
        const auto rough = static_cast<double>(std::max<std::int64_t>(4000, trials.memory().trials / 4));
        if (purpose == Purpose::lattice_search && misses(so_far).trials >= rough) return true;
        return misses(so_far).bound(decisive_deviations) < allowed_misses ||
               misses(so_far).bound(-decisive_deviations) > allowed_misses;
      });
  return misses(score).bound(deviations) <= allowed_misses;
}

// A lattice holds the most where the inputs share its misses about evenly. Misses rise steeply with the
// count, so a root of each input's shortfall is a safe step towards that.
std::vector<double> balanced_shape(LatticeTrials& trials) {
  const std::size_t inputs = trials.memory().inputs.size();
  const double share = allowed_misses / static_cast<double>(inputs);
  const auto limit = static_cast<double>(trials.memory().max_units);
  std::vector<double> shape(inputs, 1);
  constexpr int rounds = 16;
  for (int round = 0; round < rounds; ++round) {
    Lattice lattice;
    for (const double count : shape) lattice.push_back(std::lround(count));
    const Score score =
        trials.score(lattice, Purpose::lattice_search, Tolerance::none, [&](const Score& so_far) {
          return so_far.wrong_best.count >= 100 ||
                 so_far.wrong_best.trials >= (so_far.wrong_best.count == 0 ? 1000 : 6000);
        });
    double units = 1;
    for (std::size_t i = 0; i < inputs; ++i) {
      const double shortfall = share * score.wrong_best.trials / (score.confused[i] + 0.5);
      const double growth =
          score.wrong_best.count == 0 ? 2 : std::pow(shortfall, round < rounds - 4 ? 0.2 : 0.1);
      shape[i] = std::max(1.0, shape[i] * std::clamp(growth, 0.5, 2.0));
      units *= shape[i];
    }
    if (units <= limit) continue;
    for (double& count : shape)
      count = std::max(1.0, count * std::pow(limit / units, 1 / static_cast<double>(inputs)));
    if (score.wrong_best.count == 0) break;
  }
  return shape;
}

// The least lattice with more units that has about 15% more rows along one input and fewer along another.
std::optional<Lattice> trade(const Lattice& lattice, std::size_t gains, std::size_t loses,
                             std::int64_t most_units) {
  if (gains == loses || lattice[loses] == 1) return std::nullopt;
  Lattice traded = lattice;
  const auto step = [&](std::size_t input) { return std::max<std::int64_t>(1, lattice[input] / 7); };
  // The smaller count moves by its step, and the larger one, which is finer, makes up the units.
  const std::size_t coarse = lattice[gains] < lattice[loses] ? gains : loses;
  const std::size_t fine = gains + loses - coarse;
  traded[coarse] += coarse == gains ? step(gains) : -step(loses);
  traded[fine] = 1;
  traded[fine] = product(lattice) * 101 / 100 / product(traded) + 1;
  return product(traded) <= most_units ? std::optional(traded) : std::nullopt;
}

Lattice best_shape(LatticeTrials& trials) {
  Lattice best = largest_like(trials, balanced_shape(trials));
  const std::size_t pairs = best.size() * best.size();
  for (std::size_t pair = 0, failures = 0; failures < pairs; pair = (pair + 1) % pairs) {
    const std::optional<Lattice> traded =
        trade(best, pair / best.size(), pair % best.size(), trials.memory().max_units);
    if (traded && passes(trials, *traded, Purpose::lattice_search, 0)) {
      best = largest_like(trials, {traded->begin(), traded->end()});
      failures = 0;
    } else {
      ++failures;
    }
  }
  return best;
}

}  // namespace

// Rows are handed out as seats are by Webster's method.
LatticeChain::LatticeChain(const std::vector<double>& shape, std::int64_t most_units)
    : inputs_(shape.size()) {
  for (Lattice lattice(inputs_, 1);;) {
    const auto fullness = [&](std::size_t i) { return (static_cast<double>(lattice[i]) + 0.5) / shape[i]; };
    std::size_t next = 0;
    for (std::size_t i = 1; i < inputs_; ++i) next = fullness(i) < fullness(next) ? i : next;
    ++lattice[next];
    if (product(lattice) > most_units) return;
    steps_.push_back(static_cast<std::int32_t>(next));
  }
}

Lattice LatticeChain::at(std::int64_t index) const {
  Lattice lattice(inputs_, 1);
  for (std::int64_t step = 0; step < index; ++step) ++lattice[steps_[step]];
  return lattice;
}

std::int64_t LatticeChain::index_for(std::int64_t units) const {
  Lattice lattice(inputs_, 1);
  std::int64_t index = 0;
  for (; index + 1 < size(); ++index) {
    ++lattice[steps_[index]];
    if (product(lattice) > units) break;
  }
  return index;
}

std::int64_t LatticeChain::last_passing(std::int64_t guess,
                                        const std::function<bool(const Lattice&)>& passes) const {
  std::int64_t passing = -1;
  std::int64_t failing = size();
  const auto close = [&] {
    return passing >= 0 && failing < size() && product(at(failing)) * 100 <= product(at(passing)) * 101;
  };
  // Strides double away from the guess until the answer is bracketed.
  for (std::int64_t index = guess, stride = guess / 50 + 1; failing - passing > 1 && !close(); stride *= 2) {
    (passes(at(index)) ? passing : failing) = index;
    if (passing < 0) {
      index = std::max<std::int64_t>(0, failing - stride);
    } else {
      index = failing == size() ? std::min(size() - 1, passing + stride) : (passing + failing) / 2;
    }
  }
  return passing;
}

Lattice largest_like(LatticeTrials& trials, const std::vector<double>& shape) {
  const LatticeChain chain(shape, trials.memory().max_units);
  double units = 1;
  for (const double count : shape) units *= count;
  const std::int64_t last = chain.last_passing(
      chain.index_for(std::llround(std::min(units, 1e15))),
      [&](const Lattice& lattice) { return passes(trials, lattice, Purpose::lattice_search, 0); });
  return chain.at(std::max<std::int64_t>(last, 0));
}

LatticeChain chain_through(const Lattice& lattice, std::int64_t most_units) {
  std::vector<double> shape;
  for (const std::int64_t count : lattice) shape.push_back(std::max(1.0, static_cast<double>(count)));
  return {shape, most_units};
}

MeasuredCapacity measure_capacity(LatticeTrials& trials) {
  const Lattice shape = best_shape(trials);
  const LatticeChain chain = chain_through(shape, trials.memory().max_units);
  const auto last_at = [&](std::int64_t guess, double deviations) {
    return chain.last_passing(guess, [&](const Lattice& lattice) {
      return passes(trials, lattice, Purpose::lattice_check, deviations);
    });
  };
  const auto units_at = [&](std::int64_t index) { return index < 0 ? 0 : product(chain.at(index)); };
  const std::int64_t index = last_at(chain.index_for(product(shape)), 0);
  const std::int64_t guess = std::max<std::int64_t>(index, 0);
  MeasuredCapacity measured;
  measured.lattice = index < 0 ? Lattice(shape.size(), 0) : chain.at(index);
  measured.misses = trials.score(chain.at(guess), Purpose::lattice_check, Tolerance::none).wrong_best;
  measured.low = units_at(std::min(index, last_at(guess, deviations_for_95)));
  measured.high = units_at(std::max(index, last_at(guess, -deviations_for_95)));
  measured.at_limit = index == chain.size() - 1;
  return measured;
}

std::int64_t measure_firing_capacity(LatticeTrials& trials, const Lattice& shape) {
  const LatticeChain chain = chain_through(shape, trials.memory().max_units);
  const std::int64_t index = chain.last_passing(chain.index_for(product(shape)), [&](const Lattice& lattice) {
    return passes(trials, lattice, Purpose::lattice_check, 0, true);
  });
  return index < 0 ? 0 : product(chain.at(index));
}

}  // namespace weightscape
