#include "host/design/guide.hpp"

#include <algorithm>
#include <cmath>

#include "host/bank/resonator.hpp"
#include "host/job/runner.hpp"
#include "host/memory/local_fit.hpp"
#include "host/orbit/receiver.hpp"
#include "host/spectrum/spectra.hpp"
#include "kernels/random.hpp"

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

using Shares = std::vector<std::vector<double>>;  // points of a box from -1 to 1

// A quarter are pushed on to a face or a corner, where a box fails first.
Shares draw_shares(int count, int inputs, Engine& random) {
  Shares shares(count, std::vector<double>(inputs));
  for (int k = 0; k < count; ++k) {
    for (double& share : shares[k])
      share = k % 4 == 0 ? std::clamp(uniform(random, -4, 4), -1.0, 1.0) : uniform(random, -1, 1);
  }
  return shares;
}

std::vector<double> point_in(const Structure& structure, const std::vector<double>& share, double reach) {
  std::vector<double> point(share.size());
  for (int i = 0; i < std::ssize(share); ++i)
    point[i] = structure.genes[i] + reach * share[i] * structure.half_width(i);
  return point;
}

// Probes should lie about as far apart as a lattice's rows, and a filter's lattices are far finer along few inputs.
double probe_divisions(const MemorySpec& chip, int inputs) {
  return chip.filter ? 5 * std::pow(2500, 1.0 / inputs) : 64;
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
        receiver_(goal == Goal::box ? std::optional(ReceiverTest(study)) : std::nullopt),
        resonator_(study),
        trials_(resonator_.make_trials(Purpose::design, trials_per_point)),
        shares_(shares),
        control_(control) {}

  // Rare saturation makes a conditional exponent -inf where no receiver locks. Trials of capacity show that
  // by themselves; without them it takes a receiver.
  std::vector<double> penalties(Device& device, std::span<const Structure* const> structures) const {
    PointSet points{std::ssize(structures) * std::ssize(shares_), {}};
    for (const Structure* structure : structures) {
      for (const std::vector<double>& share : shares_)
        structure->append_network(point_in(*structure, share, 1.05), points.values);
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
      const LocalFit& fit = fits.emplace_back(structure->corner(-1), structure->corner(1), probe_divisions(chip_, structure->inputs()));
      for (std::size_t point = 0; point < shares_.size(); ++point) {
        const std::vector<double> pattern = point_in(*structure, shares_[point], 1);
        const std::vector<double> errors = weight_errors(*structure, pattern, point);
        std::vector<double> probe = pattern;
        for (std::size_t k = 0; k < fit.probes(); ++k) {
          std::ranges::transform(pattern, fit.offset(k), probe.begin(), std::plus());
          const std::size_t first = units.values.size();
          structure->append_network(probe, units.values);
          for (std::size_t w = 0; w < errors.size(); ++w) units.values[first + structure->wires[w]] += errors[w];
          structure->append_network(pattern, patterns.values);
          patterns.count = ++units.count;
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
  // Of each wire. The probes around one point share them.
  [[nodiscard]] std::vector<double> weight_errors(const Structure& structure, const std::vector<double>& pattern, std::size_t point) const {
    std::vector<double> errors;
    for (std::size_t w = 0; chip_.has_mismatch() && w < structure.wires.size(); ++w) {
      const double weight = w < pattern.size() ? pattern[w] : structure.genes[w];
      errors.push_back(std::hypot(chip_.mismatch, chip_.relative_mismatch * weight) *
                       Random(seed_, Stream::mismatch, point).normal(structure.wires[w]).first);
    }
    return errors;
  }

  // The 99th percentile of so few misses is too noisy. This takes the geometric mean of the largest twelfth,
  // which for Gaussian misses lies at 2.1 standard deviations, where a lattice needs about 2.9.
  [[nodiscard]] std::vector<double> counts_for(const Structure& structure, const LocalFit& fit,
 std::span<const double> errors) const {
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
    for (int i = 0; chip_.bits > 0 && i < inputs; ++i)
      counts[i] = count_on_levels(counts[i], 2 * structure.half_width(i) / structure.quantum(chip_.bits));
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

}  // namespace

std::vector<Guess> Guide::judge(std::vector<Structure> population, std::uint64_t seed, int effort) const {
  for (Structure& structure : population) structure = structure.on_levels(base_.memory->bits);
  Engine random(seed);
  const Shares shares = draw_shares(points_per_effort * effort, space_.inputs, random);
  std::map<std::vector<Activation>, std::vector<const Structure*>> groups;
  for (const Structure& structure : population) groups[structure.activations].push_back(&structure);
  std::vector<Guess> guesses(population.size());
  for (const auto& group : groups) {
    Study study = open_study(group.first, base_);
    study.run = {.transient = 100,
                 .steps = 300,
                 .single = true,
                 .seed = static_cast<std::int64_t>(seed >> 1U),
                 .exponents = 1,
                 .frozen_drive = {}};
    study.memory->bits = 0;
    study.memory->mismatch = study.memory->relative_mismatch = 0;
    const Bench bench(study, *base_.memory, goal_, shares, control_);
    share_work(devices_, std::ssize(group.second), 2, control_, [&](Device& device, Range range) {
      const auto structures = std::span(group.second).subspan(range.first, range.count);
      const std::vector<double> penalties = bench.penalties(device, structures);
      std::vector<const Structure*> hopeful;
      for (std::size_t s = 0; s < structures.size(); ++s) {
        const bool measure = goal_ == Goal::capacity && penalties[s] < hopeless;
        const double worth =
            goal_ == Goal::box ? structures[s]->log_volume() : (measure ? 0 : -3.0 * space_.inputs);
        guesses[structures[s] - population.data()].score =
            worth - penalties[s] - 5 * structures[s]->excess_over(space_.max_weight);
        if (measure) hopeful.push_back(structures[s]);
      }
      const std::vector<std::vector<double>> lattices = bench.lattices(device, hopeful);
      for (std::size_t s = 0; s < hopeful.size(); ++s) {
        Guess& guess = guesses[hopeful[s] - population.data()];
        guess.lattice = lattices[s];
        for (const double count : guess.lattice) guess.score += std::log(count) - 3 * std::max(0.0, std::log(least_count / count));
      }
    });
  }
  return guesses;
}

}  // namespace weightscape
