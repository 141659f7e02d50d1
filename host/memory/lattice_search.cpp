#include "host/memory/lattice_search.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace weightscape {
namespace {

using Criterion = LatticeJudge::Criterion;

// For the trials of a large lattice against its whole bank: a minute or two of two cores.
constexpr double whole_bank_operations = 7e12;

// A lattice holds the most where the inputs share its misses about evenly. Misses rise steeply with the
// count, so a root of each input's shortfall is a safe step towards that.
std::vector<double> balanced_shape(LatticeJudge& judge, std::vector<double> shape, int rounds) {
  const std::size_t inputs = judge.memory().inputs.size();
  const double share = allowed_misses / static_cast<double>(inputs);
  const auto limit = static_cast<double>(judge.memory().max_units);
  for (int round = 0; round < rounds; ++round) {
    Lattice lattice;
    for (const double count : shape) lattice.push_back(std::max(1L, std::lround(count)));
    const Score score = judge.trials().score(
        lattice, {.purpose = Purpose::lattice_search, .neighbours = judge.neighbours_in(lattice)},
        [&](const Score& so_far) {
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

// The largest lattice of about these proportions that passes the search's own trials.
Lattice largest_like(LatticeJudge& judge, const std::vector<double>& shape) {
  const LatticeChain chain(shape, judge.memory().max_units);
  double units = 1;
  for (const double count : shape) units *= count;
  const std::int64_t last = chain.last_passing(
      chain.index_for(std::llround(std::min(units, 1e15))),
      [&](const Lattice& lattice) { return judge.passes(lattice, {Purpose::lattice_search}); });
  return chain.at(std::max<std::int64_t>(last, 0));
}

Lattice best_shape(LatticeJudge& judge) {
  Lattice best =
      largest_like(judge, balanced_shape(judge, std::vector(judge.memory().inputs.size(), 1.0), 16));
  const std::size_t pairs = best.size() * best.size();
  for (std::size_t pair = 0, failures = 0; failures < pairs; pair = (pair + 1) % pairs) {
    const std::optional<Lattice> traded =
        trade(best, pair / best.size(), pair % best.size(), judge.memory().max_units);
    if (traded && judge.passes(*traded, {Purpose::lattice_search})) {
      best = largest_like(judge, {traded->begin(), traded->end()});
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
  return memory.has_weight_errors() || static_cast<double>(units) * allowed_misses < 1;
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
// has done the work of scoring one lattice of `effort` units, or several times that for many chips.
void search_rugged(LatticeJudge& judge, Lattice start, bool by_winner, std::int64_t most,
                   MeasuredCapacity& found) {
  constexpr double effort = 8000;
  constexpr double hopeless_misses = 0.5;
  const MemorySpec& memory = judge.memory();
  const double most_work =
      judge.trials().work() + effort * static_cast<double>(memory.trials) * std::sqrt(judge.chips());
  for (std::int64_t& count : start) count = std::max<std::int64_t>(count, 1);
  std::multimap<double, Lattice> waiting{{0, start}};
  std::set<Lattice> seen{start};
  while (!waiting.empty() && judge.trials().work() < most_work) {
    const auto first = waiting.extract(waiting.begin());
    const Lattice& lattice = first.mapped();
    double misses = first.key();
    if (const std::int64_t units = product(lattice); units > found.low) {
      const Rate rough = judge.rough_misses(lattice);
      const auto passes = [&](double deviations) {
        return judge.passes(lattice, {.deviations = deviations, .by_winner = by_winner});
      };
      misses = rough.value();
      if (rough.bound(-decisive_deviations) <= allowed_misses && passes(-deviations_for_95)) {
        found.high = std::max(found.high, units);
        if (units > product(found.lattice) && passes(0)) found.lattice = lattice;
        if (passes(deviations_for_95)) found.low = units;
      }
    }
    if (misses > hopeless_misses && lattice != start) continue;
    for (Lattice& next : neighbours_above(lattice, found.low)) {
      if (product(next) <= most && seen.insert(next).second) waiting.emplace(misses, std::move(next));
    }
  }
}

std::int64_t units_at(const LatticeChain& chain, std::int64_t index) {
  return index < 0 ? 0 : product(chain.at(index));
}

std::int64_t last_passing(LatticeJudge& judge, const LatticeChain& chain, std::int64_t guess,
                          const Criterion& criterion) {
  return chain.last_passing(std::max<std::int64_t>(guess, 0),
                            [&](const Lattice& lattice) { return judge.passes(lattice, criterion); });
}

// The lattice and its bounds, by fresh trials.
MeasuredCapacity size_for(LatticeJudge& judge, const Lattice& shape, std::int64_t most) {
  const LatticeChain chain = chain_through(shape, most);
  const std::int64_t index = last_passing(judge, chain, chain.index_for(product(shape)), {});
  MeasuredCapacity measured;
  measured.lattice = index < 0 ? Lattice(shape.size(), 0) : chain.at(index);
  measured.low =
      units_at(chain, std::min(index, last_passing(judge, chain, index, {.deviations = deviations_for_95})));
  measured.high =
      units_at(chain, std::max(index, last_passing(judge, chain, index, {.deviations = -deviations_for_95})));
  if (is_rugged(judge.memory(), units_at(chain, index)))
    search_rugged(judge, measured.lattice, false, most, measured);
  measured.at_limit = product(measured.lattice) >= units_at(chain, chain.size() - 1);
  return measured;
}

bool are_few(const Rate& distant) { return distant.value() <= most_distant_misses || distant.count <= 1; }

// Checks a lattice that only its neighbours have passed against its whole bank, and shrinks it until the
// distant misses are few. A smaller lattice has no more of them than the one that showed them. Returns
// nothing if it gets too small for neighbours, which shows look-alikes that other proportions may avoid.
std::optional<MeasuredCapacity> confirmed(LatticeJudge& judge, const MeasuredCapacity& among_neighbours) {
  const LatticeChain chain = chain_through(among_neighbours.lattice, product(among_neighbours.lattice));
  const auto units_in = [](const Lattice& lattice) { return static_cast<double>(product(lattice)); };
  const auto with_about = [&](double units) { return chain.at(chain.index_for(std::llround(units))); };
  std::int64_t high = among_neighbours.high;
  const auto distant_in = [&](const Lattice& lattice) {
    const Rate distant = judge.distant_misses(lattice, Purpose::lattice_check, whole_bank_operations,
                                              judge.memory().trials / 40);
    if (distant.bound(-deviations_for_95) > allowed_misses) high = product(lattice);
    return distant;
  };
  Lattice tried = among_neighbours.lattice;
  Rate distant = distant_in(tried);
  double too_many = 0;
  while (!are_few(distant)) {
    too_many = units_in(tried);
    tried =
        with_about(too_many * std::clamp(std::sqrt(0.6 * most_distant_misses / distant.value()), 0.1, 0.75));
    if (judge.neighbours_in(tried) == 0) return std::nullopt;
    distant = distant_in(tried);
  }
  if (too_many > 1.5 * units_in(tried)) {  // the last step may have been too long
    const Lattice between = with_about(std::sqrt(too_many * units_in(tried)));
    if (const Rate own = distant_in(between); are_few(own))
      std::tie(tried, distant) = std::pair(between, own);
  }
  judge.allow_for(distant);
  MeasuredCapacity measured = size_for(judge, tried, product(tried));
  if (measured.high == product(tried)) measured.high = high;
  measured.at_limit = measured.at_limit && among_neighbours.at_limit && too_many == 0;
  measured.whole_bank_trials = std::lround(distant.trials);
  return measured;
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

Lattice rough_lattice(LatticeJudge& judge, std::vector<double> guess) {
  const double excess =
      std::ranges::fold_left(guess, 1.0, std::multiplies()) / static_cast<double>(judge.memory().max_units);
  for (double& count : guess) count /= std::pow(std::max(1.0, excess), 1 / static_cast<double>(guess.size()));
  return largest_like(judge, balanced_shape(judge, std::move(guess), 8));
}

LatticeChain chain_through(const Lattice& lattice, std::int64_t most_units) {
  std::vector<double> shape;
  for (const std::int64_t count : lattice) shape.push_back(std::max(1.0, static_cast<double>(count)));
  return {shape, most_units};
}

MeasuredCapacity measure_capacity(LatticeJudge& judge) {
  const auto search = [&] {
    MeasuredCapacity found = size_for(judge, best_shape(judge), judge.memory().max_units);
    found.whole_bank_trials = judge.memory().trials;
    return found;
  };
  MeasuredCapacity measured = search();
  if (judge.neighbours_in(measured.lattice) > 0) {
    const std::optional<MeasuredCapacity> checked = confirmed(judge, measured);
    if (!checked) judge.use_whole_banks();
    measured = checked ? *checked : search();
  }
  const bool holds_none = product(measured.lattice) == 0;
  const std::vector<double> misses =
      judge.misses_by_chip(holds_none ? Lattice(measured.lattice.size(), 1) : measured.lattice);
  measured.accuracy = 1 - misses[judge.chips_needed({}) - 1];
  measured.yield =
      static_cast<double>(std::ranges::upper_bound(misses, allowed_misses) - misses.begin()) / judge.chips();
  return measured;
}

std::int64_t measure_firing_capacity(LatticeJudge& judge, const Lattice& shape) {
  // No larger lattice has been checked against its whole bank.
  const std::int64_t most = judge.neighbours_in(shape) > 0 ? product(shape) : judge.memory().max_units;
  const LatticeChain chain = chain_through(shape, most);
  const std::int64_t index = last_passing(judge, chain, chain.index_for(product(shape)), {.by_winner = true});
  MeasuredCapacity found;
  found.lattice = index < 0 ? Lattice(shape.size(), 0) : chain.at(index);
  found.low = product(found.lattice);
  if (is_rugged(judge.memory(), found.low)) search_rugged(judge, shape, true, most, found);
  return product(found.lattice);
}

std::vector<std::int64_t> capacity_by_yield(LatticeJudge& judge, const Lattice& measured) {
  const int chips = judge.memory().chips;
  std::vector<std::int64_t> capacities(chips, product(measured));
  if (judge.chips() == 1) return capacities;
  const LatticeChain chain = chain_through(measured, judge.memory().max_units);
  const int stated = judge.chips_needed({});
  for (const int step : {-1, 1}) {
    std::int64_t index = chain.index_for(product(measured));
    for (int needed = stated + step; 1 <= needed && needed <= chips; needed += step) {
      index = last_passing(judge, chain, index, {.yield = static_cast<double>(needed) / chips});
      const auto [fewer, more] = std::ranges::minmax({units_at(chain, index), capacities[needed - step - 1]});
      capacities[needed - 1] = step > 0 ? fewer : more;
    }
  }
  return capacities;
}

}  // namespace weightscape
