#include "host/design/guide.hpp"

#include <algorithm>
#include <cmath>

#include "host/bank/resonator.hpp"
#include "host/design/rival_bench.hpp"
#include "host/job/runner.hpp"
#include "host/memory/local_fit.hpp"
#include "host/orbit/receiver.hpp"
#include "host/spectrum/spectra.hpp"

namespace weightscape {
namespace {

constexpr int trials_per_point = 8;
// In nats a step. They keep the box clear of periodic windows and of bursts that short runs would miss.
constexpr double chaos_margin = 0.1;
constexpr double sync_margin = 0.05;
// An input with a single row would carry nothing.
constexpr double least_count = 2.5;
// A structure this far from chaos and synchronisation is not worth the trials.
constexpr double hopeless = 6;

// A quarter are pushed on to a face or a corner, where a box fails first.
Shares draw_shares(int count, int inputs, Engine& random) {
  Shares shares(count, std::vector<double>(inputs));
  for (int k = 0; k < count; ++k) {
    for (double& share : shares[k])
      share = k % 4 == 0 ? std::clamp(uniform(random, -4, 4), -1.0, 1.0) : uniform(random, -1, 1);
  }
  return shares;
}

// The rows that an input's levels allow, where noise alone would allow `count`. Rows lie a whole number of
// levels apart, but the search also needs a slope.
double count_on_levels(double count, double levels) {
  const double stride = levels / count;
  return levels / std::sqrt(std::ceil(stride) * std::max(1.0, stride)) + 0.5;
}

// The kernels for all structures with the same activations.
class Bench {
 public:
  // The study has exact weights. Those of the chip's units get their errors here, where the wires are known.
  Bench(const Study& study, const MemorySpec& chip, Goal goal, const Shares& shares, Control& control)
      : chip_(chip),
        seed_(study.run.seed),
        spectra_(study),
        receiver_(goal == Goal::box || chip.filter ? std::optional(ReceiverTest(study)) : std::nullopt),
        resonator_(study),
        trials_(resonator_.make_trials(Purpose::design, trials_per_point)),
        shares_(shares),
        control_(control) {}

  // Rare saturation makes a conditional exponent -inf where no receiver locks. Trials of the paper's unit
  // show that by themselves; without them it takes a receiver.
  std::vector<double> penalties(Device& device, std::span<const Structure* const> structures) const {
    PointSet points;
    for (const Structure* structure : structures) {
      for (const std::vector<double>& share : shares_)
        structure->append_network(structure->point_at(share, 1.05), points);
    }
    const Spectra found = spectra_.compute(device, points, control_);
    const std::vector<bool> locked =
        receiver_ ? receiver_->locks(device, points, control_) : std::vector<bool>(points.count, true);
    std::vector<double> result(structures.size());
    for (std::size_t s = 0, cell = 0; s < structures.size(); ++s) {
      double worst = 0;
      for (std::size_t k = 0; k < shares_.size(); ++k, ++cell) {
        const double largest = found.regime[cell] == Regime::stable
                                   ? std::min(0.0, found.whole.exponents[cell])
                                   : found.whole.exponents[cell];
        const double shortfall = std::clamp(chaos_margin - largest, 0.0, 0.5) +
                                 std::clamp(found.conditional.exponents[cell] + sync_margin, 0.0, 0.5);
        const double fault =
            found.status[cell] == Status::diverged ? 1 : shortfall + (locked[cell] ? 0 : 0.5);
        worst = std::max(worst, fault);
        result[s] += 30 * fault / static_cast<double>(shares_.size());
      }
      result[s] += 6 * worst;
    }
    return result;
  }

  // For each structure, the count along each input that its resolution allows.
  std::vector<std::vector<double>> lattices(Device& device,
                                            std::span<const Structure* const> structures) const {
    std::vector<LocalFit> fits;
    PointSet units;
    PointSet patterns;
    for (const Structure* structure : structures) {
      const LocalFit& fit = fits.emplace_back(structure->corner(-1), structure->corner(1));
      for (std::size_t point = 0; point < shares_.size(); ++point) {
        const std::vector<double> pattern = structure->point_at(shares_[point]);
        std::vector<double> probe = pattern;
        for (std::size_t k = 0; k < fit.probes(); ++k) {
          std::ranges::transform(pattern, fit.offset(k), probe.begin(), std::plus());
          structure->append_unit(probe, chip_, seed_ + point, units);  // the probes share their mismatch
          structure->append_network(pattern, patterns);
        }
      }
    }
    std::vector<double> errors(units.count * trials_per_point);  // point, trial, probe
    const std::size_t probes = fits.empty() ? 1 : fits[0].probes();
    resonator_.compare(device, units, numbers_from(0, units.count), patterns, trials_, control_,
                       [&](std::int64_t i, std::span<double> found) {
                         for (int t = 0; t < trials_per_point; ++t)
                           errors[(i / probes * trials_per_point + t) * probes + i % probes] = found[t];
                       });
    std::vector<std::vector<double>> result;
    const std::size_t each = shares_.size() * trials_per_point * probes;
    for (std::size_t s = 0; s < structures.size(); ++s)
      result.push_back(counts_for(*structures[s], fits[s], std::span(errors).subspan(s * each, each)));
    return result;
  }

 private:
  // The 99th percentile of so few misses is too noisy. This takes the geometric mean of the largest twelfth,
  // which for Gaussian misses lies at 2.1 standard deviations, where a lattice needs about 2.9.
  static std::vector<double> counts_for(const Structure& structure, const LocalFit& fit,
                                        std::span<const double> errors) {
    const int inputs = structure.inputs();
    std::vector<std::vector<double>> misses(inputs);
    std::vector<double> step(inputs);
    for (std::size_t first = 0; first < errors.size(); first += fit.probes()) {
      const bool found = fit.step(errors.subspan(first, fit.probes()), step);
      for (int i = 0; i < inputs; ++i)
        misses[i].push_back(found ? std::clamp(std::abs(step[i]) / structure.half_width(i), 1e-9, 10.0) : 10);
    }
    std::vector<double> counts;
    for (std::vector<double>& along : misses) {
      const auto tail = std::span(along).first(along.size() / 12);
      std::ranges::nth_element(along, along.begin() + std::ssize(tail), std::greater());
      double mean_log = 0;
      for (const double miss : tail) mean_log += std::log(miss) / static_cast<double>(tail.size());
      counts.push_back(2.1 / 2.9 / std::exp(mean_log));
    }
    return counts;
  }

  const MemorySpec& chip_;
  std::uint64_t seed_;
  SpectrumEngine spectra_;
  std::optional<ReceiverTest> receiver_;
  Resonator resonator_;
  Trials trials_;
  const Shares& shares_;
  Control& control_;
};

// The network, run and chip on which the guide tries all structures with these activations.
Study quick_study(const std::vector<Activation>& activations, const Study& base, std::uint64_t seed) {
  Study study = open_study(activations, base);
  study.run = {.transient = 100,
               .steps = 300,
               .single = true,
               .seed = static_cast<std::int64_t>(seed >> 1U),
               .exponents = 1,
               .frozen_drive = {}};
  study.memory->bits = 0;
  study.memory->mismatch = study.memory->relative_mismatch = 0;
  return study;
}

// The paper's unit stands in for a filter where it must. It needs a few steps to lock.
Study with_papers_unit(Study study) {
  MemorySpec& memory = *study.memory;
  if (memory.filter) memory.settle = std::max(memory.settling_steps(), memory.presentation / 12);
  memory.filter = false;
  return study;
}

// Without a spacing, it begins near the lattice that the guess has from the paper's unit.
void ask_filters(const RivalBench& bench, Device& device, Structure structure, Guess& guess,
                 Control& control) {
  const bool is_new = structure.spacing.empty();
  for (int i = 0; is_new && i < structure.inputs(); ++i)
    structure.spacing.push_back(structure.half_width(i) / std::max(2.0, guess.lattice[i]));
  for (int attempt = is_new ? 0 : 2; attempt < 3; ++attempt) {
    const RivalBench::Verdict verdict = bench.judge(device, structure, control);
    guess.lattice = verdict.counts;
    guess.spacing = structure.spacing = verdict.spacing;
  }
}

void add_capacity(const Structure& structure, int bits, Guess& guess) {
  for (int i = 0; double& count : guess.lattice) {
    if (bits > 0) count = count_on_levels(count, 2 * structure.half_width(i++) / structure.quantum(bits));
    guess.score += std::log(count) - 3 * std::max(0.0, std::log(least_count / count));
  }
}

}  // namespace

std::vector<Guess> Guide::judge(std::vector<Structure> population, std::uint64_t seed, int effort) const {
  const MemorySpec& chip = *base_.memory;
  for (Structure& structure : population) structure = structure.on_levels(chip.bits);
  Engine random(seed);
  const int points = points_per_effort * std::max(1, effort);
  const Shares shares = draw_shares(points, space_.inputs, random);
  std::map<std::vector<Activation>, std::vector<const Structure*>> groups;
  for (const Structure& structure : population) groups[structure.activations].push_back(&structure);
  std::vector<Guess> guesses(population.size());
  const auto guess_of = [&](const Structure* structure) -> Guess& {
    return guesses[structure - population.data()];
  };
  for (const auto& group : groups) {
    const Study study = quick_study(group.first, base_, seed);
    const Bench bench(with_papers_unit(study), chip, goal_, shares, control_);
    std::optional<RivalBench> filters;
    if (chip.filter && effort > 0)
      filters.emplace(study, chip, space_.inputs, points * trials_per_point, random);
    share_work(devices_, std::ssize(group.second), 2, control_, [&](Device& device, Range range) {
      const auto structures = std::span(group.second).subspan(range.first, range.count);
      const std::vector<double> penalties = bench.penalties(device, structures);
      std::vector<const Structure*> hopeful;
      std::vector<const Structure*> fitted;
      for (std::size_t s = 0; s < structures.size(); ++s) {
        const bool measure = goal_ == Goal::capacity && penalties[s] < hopeless;
        const double worth =
            goal_ == Goal::box ? structures[s]->log_volume() : (measure ? 0 : -15.0 * space_.inputs);
        guess_of(structures[s]).score =
            worth - penalties[s] - 5 * structures[s]->excess_over(space_.max_weight);
        if (measure) hopeful.push_back(structures[s]);
        if (measure && (!filters || structures[s]->spacing.empty())) fitted.push_back(structures[s]);
      }
      for (std::size_t s = 0; std::vector<double>& counts : bench.lattices(device, fitted))
        guess_of(fitted[s++]).lattice = std::move(counts);
      for (const Structure* structure : hopeful) {
        if (filters) ask_filters(*filters, device, *structure, guess_of(structure), control_);
        add_capacity(*structure, chip.bits, guess_of(structure));
      }
    });
  }
  return guesses;
}

}  // namespace weightscape
