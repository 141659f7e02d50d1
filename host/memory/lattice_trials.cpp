#include "host/memory/lattice_trials.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/job/runner.hpp"
#include "host/memory/calibration.hpp"

namespace weightscape {
namespace {

enum Outcome : std::uint8_t { wrong_best, wrong_winner, silent, false_alarm, first_confusion };

// In a larger lattice without mismatch, near units have all but the same automatic tolerance.
constexpr std::int64_t most_calibrated = 2048;

void count_outcome(const Lattice& lattice, const Match& match, std::int64_t own,
                   std::vector<double>& counts) {
  counts[wrong_best] += match.best_unit != own ? 1 : 0;
  counts[wrong_winner] += match.winner != own ? 1 : 0;
  counts[silent] += match.own_fired ? 0 : 1;
  counts[false_alarm] += match.fired > (match.own_fired ? 1 : 0) ? 1 : 0;
  std::int64_t found = match.best_unit;
  for (std::size_t input = lattice.size(); input-- > 0; found /= lattice[input], own /= lattice[input])
    counts[first_confusion + input] +=
        match.best_unit < 0 || found % lattice[input] != own % lattice[input] ? 1 : 0;
}

}  // namespace

double Rate::bound(double deviations) const {
  const double square = deviations * deviations;
  return (count + square / 2 + deviations * std::sqrt(count * (1 - value()) + square / 4)) /
         (trials + square);
}

// The units that compete for a lattice's patterns.
class LatticeTrials::Rivals {
 public:
  Rivals(LatticeTrials& trials, const Lattice& lattice, const Test& test, int chip)
      : rows_(trials.box_.rows(lattice)), neighbour_count_(test.neighbours) {
    if (test.neighbours > 0) neighbours_.emplace(lattice, test.neighbours);
    if (test.neighbours == 0 || test.tolerance != Tolerance::none) {
      bank_.prototypes = trials.box_.points(lattice);
      trials.set_tolerances(bank_, test.tolerance, chip, product(lattice) > most_calibrated);
    }
    if (test.neighbours == 0) arrange(bank_, trials.memory().trials);
  }

  // That a pattern meets.
  [[nodiscard]] std::int64_t count() const { return neighbours_ ? neighbour_count_ : bank_.prototypes.count; }
  [[nodiscard]] bool are_whole_bank() const { return !neighbours_; }

  [[nodiscard]] std::vector<Match> hear(const Resonator& resonator, Device& device,
                                        std::span<const std::int32_t> own,
                                        std::span<const std::int64_t> numbers, int chip,
                                        Control& control) const {
    PointSet patterns;
    for (const std::int32_t unit : own) add_prototype(patterns, rows_, unit);
    const Signals signals = resonator.transmit(device, patterns, numbers);
    if (!neighbours_)
      return resonator.recall(device, bank_, signals, {.own_units = own, .chip = chip}, control);
    std::vector<std::int64_t> chosen;
    for (const std::int32_t unit : own) neighbours_->append(unit, chosen);
    Units near;
    for (const std::int64_t unit : chosen) {
      add_prototype(near.prototypes, rows_, unit);
      near.tolerances.push_back(bank_.tolerances.empty() ? 0 : bank_.tolerances[unit]);
    }
    return resonator.recall(device, near, signals, {.own_units = own, .chip = chip, .unit_numbers = chosen},
                            control);
  }

 private:
  std::vector<std::vector<double>> rows_;
  std::int64_t neighbour_count_;
  std::optional<Neighbours> neighbours_;
  Units bank_;
};

// Units that share them take that of their cell in a coarse lattice.
void LatticeTrials::set_tolerances(Units& units, Tolerance tolerance, int chip, bool shares_them) {
  const MemorySpec& box = memory();
  const double given = tolerance == Tolerance::study ? box.tolerance.value_or(NAN) : NAN;
  units.tolerances.assign(units.prototypes.count, tolerance == Tolerance::none ? 0 : given);
  if (!std::isnan(units.tolerances[0])) return;
  if (!shares_them || box.has_mismatch())
    return calibrate(resonator_, units, devices_, control_, nullptr, chip);
  const std::size_t inputs = box.inputs.size();
  const double side = std::floor(std::pow(most_calibrated, 1 / static_cast<double>(inputs)));
  const std::vector<double> coarse = snapshot_.remember(condition_ + " tolerances", [&] {
    Units sample{box_.points(Lattice(inputs, std::lround(side))), {}, {}};
    sample.tolerances.assign(sample.prototypes.count, NAN);
    calibrate(resonator_, sample, devices_, control_);
    return sample.tolerances;
  });
  for (std::int64_t unit = 0; unit < units.prototypes.count; ++unit) {
    double cell = 0;
    for (std::size_t i = 0; const double value : units.prototypes.row(unit)) {
      cell = cell * side +
             std::min(side - 1, std::floor((value - box.low[i]) / (box.high[i] - box.low[i]) * side));
      ++i;
    }
    units.tolerances[unit] = coarse[std::lround(cell)];
  }
}

std::vector<double> LatticeTrials::count_outcomes(const Lattice& lattice, const Rivals& rivals,
                                                  Purpose purpose, int chip, Range trials) {
  std::vector<double> counts(first_confusion + lattice.size());
  std::mutex mutex;
  const std::int64_t units = product(lattice);
  const std::int64_t stride = visiting_stride(units);
  const auto work = [&](Device& device, Range share) {
    const std::int64_t neighbours_at_once =
        std::max<std::int64_t>(1 << 15, 16 * device.launch_budget().networks);
    for_each_range(
        share.count, rivals.are_whole_bank() ? share.count : neighbours_at_once / rivals.count() + 1,
        [&](Range range) {
          // Each chip has its own noise too.
          const std::int64_t first = trials.first + share.first + range.first + (std::int64_t{chip} << 28);
          std::vector<std::int32_t> own;
          for (const std::int64_t trial : numbers_from(first, range.count))
            own.push_back(static_cast<std::int32_t>(trial % units * stride % units));
          const std::vector<Match> matches =
              rivals.hear(resonator_, device, own, numbers_from(first_number(purpose) + first, range.count),
                          chip, control_);
          const std::scoped_lock lock(mutex);
          for (std::int64_t i = 0; i < range.count; ++i) count_outcome(lattice, matches[i], own[i], counts);
        });
  };
  share_work(devices_, trials.count, 16, control_, work,
             rivals.are_whole_bank() ? threads_per_presentation(units) : rivals.count() / 8);
  return counts;
}

std::int64_t LatticeTrials::affordable_trials(const Lattice& lattice, double operations,
                                              std::int64_t least) const {
  const double trials = operations / (resonator_.cost() * static_cast<double>(product(lattice)));
  return std::min(std::max(least, static_cast<std::int64_t>(std::min(trials, 1e9))), memory().trials);
}

std::string LatticeTrials::name_of(const Lattice& lattice, const Test& test) const {
  const std::string firing = test.tolerance == Tolerance::study
                                 ? text("at {}", memory().tolerance.value_or(NAN))
                                 : text("{}", static_cast<int>(test.tolerance));
  return text("{} {} {} {} among {}", condition_, joined(lattice, "x"), static_cast<int>(test.purpose),
              firing, test.neighbours);
}

Score LatticeTrials::score(const Lattice& lattice, const Test& test,
                           const std::function<bool(const Score&)>& enough) {
  const auto listeners = static_cast<double>(test.neighbours > 0 ? test.neighbours : product(lattice));
  const std::int64_t trials = test.trials > 0 ? test.trials : memory().trials;
  std::optional<Rivals> rivals;
  std::vector<double> counts(first_confusion + lattice.size());
  Score score;
  for (std::int64_t done = 0, pieces = 0; done < trials; ++pieces) {
    // Pieces grow, so that a clear case ends early. They do not depend on the rivals, whose scores are
    // compared.
    const Range piece{
        done, std::min(std::clamp<std::int64_t>(done / 2, 256, test.chip ? 8192 : 1024), trials - done)};
    const int chip = memory().has_mismatch() ? test.chip.value_or(pieces % memory().chips) : 0;
    const std::string name = text("{} chip {} {}+{}", name_of(lattice, test), chip, done, piece.count);
    const std::vector<double> more = snapshot_.remember(name, [&] {
      if (!rivals) rivals.emplace(*this, lattice, test, chip);
      return count_outcomes(lattice, *rivals, test.purpose, chip, piece);
    });
    if (pieces_.insert(name).second) {
      work_ += (listeners + 100) * static_cast<double>(piece.count);  // a signal costs as much as 100 units
      if (done == 0 && test.tolerance == Tolerance::calibrated)
        work_ += 2.0 * calibration_count(memory()) * static_cast<double>(product(lattice));
    }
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
