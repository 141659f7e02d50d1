#include "host/memory/lattice_trials.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/job/runner.hpp"
#include "host/memory/calibration.hpp"

namespace weightscape {
namespace {

enum Outcome : std::uint8_t { wrong_best, wrong_winner, silent, false_alarm, first_confusion };

}  // namespace

double Rate::bound(double deviations) const {
  const double square = deviations * deviations;
  return (count + square / 2 + deviations * std::sqrt(count * (1 - value()) + square / 4)) /
         (trials + square);
}

std::vector<double> LatticeTrials::count_outcomes(const Lattice& lattice, const Units& units, Purpose purpose,
                                                  Range trials) {
  std::vector<double> counts(first_confusion + lattice.size());
  std::mutex mutex;
  const std::int64_t stride = visiting_stride(units.prototypes.count);
  const auto work = [&](Device& device, Range range) {
    PointSet patterns;
    std::vector<std::int32_t> own;
    for (const std::int64_t trial : numbers_from(trials.first + range.first, range.count)) {
      own.push_back(static_cast<std::int32_t>(trial * stride % units.prototypes.count));
      patterns.add(units.prototypes.row(own.back()));
    }
    const Signals signals = resonator_.transmit(
        device, patterns, numbers_from(first_number(purpose) + trials.first + range.first, range.count));
    const std::vector<Match> matches =
        resonator_.recall(device, units, signals, {.own_units = own}, control_);
    const std::scoped_lock lock(mutex);
    for (std::int64_t i = 0; i < range.count; ++i) {
      const Match& match = matches[i];
      counts[wrong_best] += match.best_unit != own[i] ? 1 : 0;
      counts[wrong_winner] += match.winner != own[i] ? 1 : 0;
      counts[silent] += match.own_fired ? 0 : 1;
      counts[false_alarm] += match.fired > (match.own_fired ? 1 : 0) ? 1 : 0;
      std::int64_t found = match.best_unit;
      std::int64_t wanted = own[i];
      for (std::size_t input = lattice.size(); input-- > 0;
           found /= lattice[input], wanted /= lattice[input]) {
        counts[first_confusion + input] +=
            match.best_unit < 0 || found % lattice[input] != wanted % lattice[input] ? 1 : 0;
      }
    }
  };
  share_work(devices_, trials.count, 64, control_, work, threads_per_presentation(units.prototypes.count));
  return counts;
}

Score LatticeTrials::score(const Lattice& lattice, Purpose purpose, Tolerance tolerance,
                           const std::function<bool(const Score&)>& enough) {
  std::optional<Units> units;
  const auto build = [&] {
    units = units_of(lattice_points(lattice, memory()), memory());
    if (tolerance != Tolerance::study)
      std::ranges::fill(units->tolerances, tolerance == Tolerance::none ? 0 : NAN);
    calibrate(resonator_, *units, devices_, control_);
    arrange(*units, memory().trials);
  };
  const std::string firing = tolerance == Tolerance::study ? text("at {}", memory().tolerance.value_or(NAN))
                                                           : text("{}", static_cast<int>(tolerance));
  const std::string name =
      text("{} {} {} {}", condition_, joined(lattice, "x"), static_cast<int>(purpose), firing);
  // Pieces grow, so that a clear case ends early, but only to a second or so of work.
  const auto longest = static_cast<std::int64_t>(
      std::clamp(3e10 / (resonator_.cost() * static_cast<double>(product(lattice))), 256.0, 16384.0));
  std::vector<double> counts(first_confusion + lattice.size());
  Score score;
  for (std::int64_t done = 0; done < memory().trials;) {
    const Range piece{done,
                      std::min(std::clamp<std::int64_t>(done / 2, 256, longest), memory().trials - done)};
    const std::vector<double> more = snapshot_.remember(text("{} {}", name, done), [&] {
      if (!units) build();
      return count_outcomes(lattice, *units, purpose, piece);
    });
    std::ranges::transform(counts, more, counts.begin(), std::plus());
    done += piece.count;
    after_each_piece();
    const auto rate = [&](Outcome outcome) { return Rate{counts[outcome], static_cast<double>(done)}; };
    score = {rate(wrong_best),
             rate(wrong_winner),
             rate(silent),
             rate(false_alarm),
             {counts.begin() + first_confusion, counts.end()}};
    if (enough && enough(score)) break;
  }
  return score;
}

}  // namespace weightscape
