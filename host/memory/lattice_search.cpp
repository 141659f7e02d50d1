#include "host/memory/lattice_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/memory/calibration.hpp"

namespace weightscape {
namespace {

using Tolerance = LatticeTrials::Tolerance;

// Trials stop early only this far from the limit, where looking many times does little harm.
constexpr double decisive_deviations = 3.5;

// How often the best unit, or else the winner, is wrong. Its trials end once the verdict is clear.
Rate misses_of(LatticeTrials& trials, const Lattice& lattice, Purpose purpose, bool by_winner) {
  const auto misses = [&](const Score& score) { return by_winner ? score.wrong_winner : score.wrong_best; };
  return misses(trials.score(
      lattice, purpose, by_winner ? Tolerance::calibrated : Tolerance::none, [&](const Score& so_far) {
        // The choice of proportions can be rough, since the size is measured afresh.
        const auto rough = static_cast<double>(std::max<std::int64_t>(4000, trials.memory().trials / 4));
        if (purpose == Purpose::lattice_search && misses(so_far).trials >= rough) return true;
        return misses(so_far).bound(decisive_deviations) < allowed_misses ||
               misses(so_far).bound(-decisive_deviations) > allowed_misses;
      }));
}

// Whether the rate's bound at this many deviations is within the limit, after all the trials.
bool passes(LatticeTrials& trials, const Lattice& lattice, Purpose purpose, double deviations,
            bool by_winner = false) {
  return misses_of(trials, lattice, purpose, by_winner).bound(deviations) <= allowed_misses;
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

// Accuracy need not fall as a lattice grows. It depends on how near the prototypes lie to the levels of
// rounded weights, and on each unit's mismatch; and in a small lattice one poor unit is over the limit alone.
bool is_rugged(const MemorySpec& memory, std::int64_t units) {
  return memory.bits > 0 || memory.mismatch > 0 || static_cast<double>(units) * allowed_misses < 1;
}

// Those with a row more or less, or a row less along one input and enough more along another, that have more
// than `units` units.
std::vector<Lattice> neighbours_above(const Lattice& lattice, std::int64_t units) {
  std::vector<Lattice> neighbours;
  for (std::size_t loses = 0; loses < lattice.size(); ++loses) {
    for (std::size_t gains = 0; gains < lattice.size(); ++gains) {
      Lattice next = lattice;
      next[loses] += loses == gains ? 1 : -1;
      if (next[loses] == 0) continue;
      next[gains] = std::max(next[gains], units / (product(next) / next[gains]) + 1);
      neighbours.push_back(std::move(next));
    }
  }
  return neighbours;
}

// Tries lattices one by one, outwards from `start` and through failures, the neighbours of the most accurate
// first. It raises `found` by those that pass fresh trials, and ends when all around are hopeless, or when it
// has done the work of scoring one lattice of `effort` units.
void search_rugged(LatticeTrials& trials, Lattice start, bool by_winner, MeasuredCapacity& found) {
  constexpr double effort = 8000;
  constexpr double hopeless_misses = 0.5;
  constexpr double overhead_in_units = 100;
  const MemorySpec& memory = trials.memory();
  double work_left = effort * static_cast<double>(memory.trials);
  const auto try_out = [&](const Lattice& lattice, Purpose purpose, bool winner) {
    const Rate misses = misses_of(trials, lattice, purpose, winner);
    const double calibration = winner ? 2 * calibration_count(memory) : 0;
    work_left -= (misses.trials + calibration) * (static_cast<double>(product(lattice)) + overhead_in_units);
    return misses;
  };
  for (std::int64_t& count : start) count = std::max<std::int64_t>(count, 1);
  std::multimap<double, Lattice> waiting{{0, start}};
  std::set<Lattice> seen{start};
  while (!waiting.empty() && work_left > 0) {
    const auto first = waiting.extract(waiting.begin());
    const Lattice& lattice = first.mapped();
    double misses = first.key();
    if (const std::int64_t units = product(lattice); units > found.low) {
      const Rate rough = try_out(lattice, Purpose::lattice_search, false);
      misses = rough.value();
      if (rough.bound(-decisive_deviations) <= allowed_misses) {
        const Rate fresh = try_out(lattice, Purpose::lattice_check, by_winner);
        if (fresh.bound(deviations_for_95) <= allowed_misses) found.low = units;
        if (fresh.value() <= allowed_misses && units > product(found.lattice)) found.lattice = lattice;
        if (fresh.bound(-deviations_for_95) <= allowed_misses) found.high = std::max(found.high, units);
      }
    }
    if (misses > hopeless_misses && lattice != start) continue;
    for (Lattice& next : neighbours_above(lattice, found.low)) {
      if (product(next) <= memory.max_units && seen.insert(next).second)
        waiting.emplace(misses, std::move(next));
    }
  }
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
  measured.low = units_at(std::min(index, last_at(guess, deviations_for_95)));
  measured.high = units_at(std::max(index, last_at(guess, -deviations_for_95)));
  if (is_rugged(trials.memory(), units_at(index))) search_rugged(trials, measured.lattice, false, measured);
  const std::int64_t units = product(measured.lattice);
  measured.misses =
      trials.score(units > 0 ? measured.lattice : chain.at(0), Purpose::lattice_check, Tolerance::none)
          .wrong_best;
  measured.at_limit = units >= units_at(chain.size() - 1);
  return measured;
}

std::int64_t measure_firing_capacity(LatticeTrials& trials, const Lattice& shape) {
  const LatticeChain chain = chain_through(shape, trials.memory().max_units);
  const std::int64_t index = chain.last_passing(chain.index_for(product(shape)), [&](const Lattice& lattice) {
    return passes(trials, lattice, Purpose::lattice_check, 0, true);
  });
  MeasuredCapacity found;
  found.lattice = index < 0 ? Lattice(shape.size(), 0) : chain.at(index);
  found.low = product(found.lattice);
  if (is_rugged(trials.memory(), found.low)) search_rugged(trials, shape, true, found);
  return product(found.lattice);
}

}  // namespace weightscape
