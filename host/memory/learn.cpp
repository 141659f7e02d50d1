#include "host/memory/learn.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "host/memory/calibration.hpp"
#include "host/memory/clusters.hpp"
#include "host/memory/local_fit.hpp"
#include "host/spelling.hpp"

namespace weightscape {
namespace {

// The vigilance for data that are spread over the whole box. The default tolerance is barely above the noise.
constexpr double scaled_vigilance = 0.15;

// What the units hear of one pattern.
struct Heard {
  Signals whole;
  std::vector<Signals> parts;  // each alone, if there are several

  [[nodiscard]] const Signals& part(std::size_t k) const { return parts.empty() ? whole : parts[k]; }
};

Heard send_pattern(const Resonator& resonator, Device& device, const PointSet& pattern, std::int64_t number) {
  Heard heard{resonator.transmit(device, pattern, std::array{number}), {}};
  const std::size_t inputs = resonator.memory().inputs.size();
  for (std::size_t first = 0; pattern.width() > inputs && first < pattern.width(); first += inputs) {
    PointSet part;
    part.add(pattern.row(0).subspan(first, std::min(inputs, pattern.width() - first)));
    heard.parts.push_back(resonator.transmit(device, part, std::array{part_number(number, first / inputs)}));
  }
  return heard;
}

// Layer L2 as it learns. Nothing here is given a pattern. Each part of a wide prototype is tuned to its own
// signal.
class Learner {
 public:
  Learner(const Resonator& resonator, Bank& bank, double rate, const Devices& devices, Control& control)
      : resonator_(resonator),
        memory_(resonator.memory()),
        columns_(bank.box().inputs.size()),
        bank_(bank),
        rate_(rate),
        devices_(devices),
        control_(control),
        full_(memory_, memory_.inputs.size()),
        last_(memory_, (columns_ - 1) % memory_.inputs.size() + 1),
        trials_(calibration_trials(resonator, columns_)) {}

  // The unit that has learnt the signal, or -1.
  std::int64_t hear(const Heard& heard) {
    if (heard.whole.diverged[0] != 0) return -1;
    const Match match = present(bank_.units, heard.whole);
    if (match.winner >= 0) return tune(match.winner, heard);
    Point prototype;
    for (int part = 0; part < memory_.parts_for(columns_); ++part)
      prototype.append_range(search(tuner_of(part), heard.part(part)));
    if (prototype.size() < columns_) return -1;
    const double error = present({{1, prototype}, {0}, {}}, heard.whole).best_error;
    if (!std::isfinite(error)) return -1;
    if (match.best_unit >= 0 && !clearly_better(error, match.best_error)) return tune(match.best_unit, heard);
    return bank_.size() < memory_.max_units ? commit(prototype) : -1;
  }

 private:
  using Point = std::vector<double>;

  // For a part that uses the first so many inputs.
  struct Tuner {
    Tuner(MemorySpec box, std::size_t inputs)
        : fit({box.low.begin(), box.low.begin() + static_cast<int>(inputs)}, box.high) {
      box.inputs.resize(inputs);
      const std::int64_t density = box.filter ? 128 : 16;  // a filter's error has narrower valleys
      scouts.prototypes = spread_over(box, std::min<std::int64_t>(16384, density << (2 * inputs)));
      scouts.tolerances.resize(scouts.prototypes.count);
    }

    LocalFit fit;
    Units scouts;
  };

  [[nodiscard]] const Tuner& tuner_of(int part) const {
    return part + 1 < memory_.parts_for(columns_) ? full_ : last_;
  }

  Match present(const Units& units, const Signals& signal, const RecallExtras& extras = {}) {
    return resonator_.recall(*devices_[0], units, signal, extras, control_)[0];
  }

  [[nodiscard]] Point moved(std::span<const double> from, const Point& step, double share) const {
    Point to(from.size());
    for (std::size_t i = 0; i < to.size(); ++i)
      to[i] = std::clamp(from[i] + share * step[i], memory_.low[i], memory_.high[i]);
    return to;
  }

  // The error at a prototype, and the step towards a lower one, of at most a quarter of the box.
  std::pair<double, Point> probe(const LocalFit& fit, std::span<const double> prototype,
                                 const Signals& signal) {
    Units probes{{}, Point(fit.probes()), {}};
    for (std::size_t k = 0; k < fit.probes(); ++k) {
      Point point = fit.offset(k);
      std::ranges::transform(point, prototype, point.begin(), std::plus());
      probes.prototypes.add(point);
    }
    Point errors(fit.probes());
    present(probes, signal, {.errors = errors});
    Point step(prototype.size());
    if (!fit.step(errors, step)) step = fit.offset(std::ranges::min_element(errors) - errors.begin());
    double excess = 1;
    for (std::size_t i = 0; i < step.size(); ++i)
      excess = std::max(excess, 4 * std::abs(step[i]) / (memory_.high[i] - memory_.low[i]));
    for (double& part : step) part /= excess;
    return {errors[0], step};
  }

  std::int64_t tune(std::int64_t unit, const Heard& heard) {
    const double share = rate_ > 0 ? rate_ : 1 / (bank_.experience[unit] + 1);
    Point tuned;  // a probe may be stopped, and the snapshot must not hold half a change
    const auto prototype = std::span(bank_.units.prototypes.values).subspan(unit * columns_, columns_);
    for (int part = 0; const std::span<double> own : prototype | std::views::chunk(memory_.inputs.size())) {
      const Point step = probe(tuner_of(part).fit, own, heard.part(part)).second;
      tuned.append_range(moved(own, step, share));
      ++part;
    }
    std::ranges::copy(tuned, prototype.begin());
    bank_.experience[unit] += 1;
    return unit;
  }

  // The prototype that follows the signal best: the best of some scouts spread over the box, and then
  // descent. It is empty if none follows it at all.
  Point search(const Tuner& tuner, const Signals& signal) {
    const Match scouted = present(tuner.scouts, signal);
    if (scouted.best_unit < 0) return {};
    Point best(std::from_range, tuner.scouts.prototypes.row(scouted.best_unit));
    auto [lowest, step] = probe(tuner.fit, best, signal);
    double share = 1;
    for (int attempt = 0; attempt < 12 && share > 0.1; ++attempt) {
      const Point next = moved(best, step, share);
      const auto [error, next_step] = probe(tuner.fit, next, signal);
      share = error < lowest ? 1 : share / 2;
      if (error < lowest) std::tie(best, lowest, step) = std::tuple(next, error, next_step);
    }
    return best;
  }

  // A burst of noise silences a unit now and then, and must not split its cluster. Fitting d inputs to n
  // samples of noise lowers the squared error by a share of about chi-squared(d) / n; this allows far more.
  [[nodiscard]] bool clearly_better(double error, double other) const {
    const double samples =
        1.0 * memory_.parts_for(columns_) * (memory_.presentation - memory_.settling_steps());
    return (other * other / (error * error) - 1) * samples > 20 + 4 * static_cast<double>(columns_);
  }

  // A tolerance below the noise would make a unit deaf to its own prototype, and commit a unit for every
  // pattern.
  std::int64_t commit(const Point& prototype) {
    Units unit{{1, prototype}, {NAN}, {}};
    calibrate(resonator_, unit, devices_, control_, &trials_);
    bank_.units.prototypes.add(prototype);
    bank_.units.tolerances.push_back(std::max(unit.tolerances[0], memory_.tolerance.value_or(0)));
    bank_.experience.push_back(1);
    return bank_.size() - 1;
  }

  const Resonator& resonator_;
  const MemorySpec& memory_;
  std::size_t columns_;
  Bank& bank_;
  double rate_;
  const Devices& devices_;
  Control& control_;
  Tuner full_, last_;
  Trials trials_;
};

// All that a run changes. Counts are doubles, as a snapshot keeps them.
struct Course {
  Bank& bank;
  std::vector<double> assignment;
  std::vector<double> committed_at;  // for each new unit, the presentation
  std::vector<double> presented{0};

  template <class Visit>
  void each_array(const Visit& visit) {
    visit("prototypes", bank.units.prototypes.values);
    visit("tolerances", bank.units.tolerances);
    visit("experience", bank.experience);
    visit("assignment", assignment);
    visit("committed_at", committed_at);
    visit("presented", presented);
    bank.units.prototypes.count = std::ssize(bank.units.tolerances);
  }
};

Layout learnt_layout(Course& course, Patterns patterns) {
  Bank& bank = course.bank;
  const std::int64_t count = patterns.points.count;
  std::vector<std::int64_t> committed_at(bank.size() - course.committed_at.size(), -1);
  const std::int64_t before = std::ssize(committed_at);
  Labels founders{{}, patterns.labels.integers};
  for (const double presentation : course.committed_at) {
    committed_at.push_back(static_cast<std::int64_t>(presentation));
    if (!patterns.labels.empty())
      founders.names.push_back(patterns.labels.names[committed_at.back() % count]);
  }
  bank.labels.append(before, std::move(founders), bank.size() - before);
  Layout layout = bank_layout(std::move(bank));
  layout.attributes["presentations"] = static_cast<std::int64_t>(course.presented[0]);
  layout.dimensions.push_back(counting_dimension("pattern", count));
  layout.constants.push_back({"committed_at",
                              {"unit"},
                              "presentation that committed the unit (-1 if it was there before)",
                              std::move(committed_at)});
  layout.constants.push_back({"assignment",
                              {"pattern"},
                              "unit that learnt the pattern in the last epoch (-1 for none)",
                              std::vector<std::int64_t>(course.assignment.begin(), course.assignment.end())});
  layout.constants.push_back({"patterns",
                              {"pattern", "input"},
                              "pattern, as the transmitter's weights hold it",
                              std::move(patterns.points.values)});
  return layout;
}

void check(const Bank& bank, const Patterns& patterns, const api::LearnOptions& options) {
  const MemorySpec& memory = *bank.study.memory;
  const std::string& place = bank.study.place("memory");
  if (patterns.points.count == 0) refuse("{}: it holds no patterns.", patterns.source);
  if (!(options.rate >= 0 && options.rate <= 1))
    refuse("{}: it must be from 0 to 1.", spelt::option("rate", options.rate));
  if (memory.inputs.size() > most_tuned_inputs)
    refuse("{}: learning tunes at most {} inputs.", place, most_tuned_inputs);
  if (memory.has_weight_errors())
    refuse(
        "{}: learning needs exact weights. Set memory.bits and the mismatches to 0 here, and in `recall` as "
        "you like.",
        place);
}

// Units stay within the box, so clusters that lie well beyond it would run together on its faces.
void require_near_scale(const Bank& bank, const Patterns& patterns) {
  constexpr double margin = 0.1;  // of the range
  const auto& [low, high] = bank.scale;
  for (std::size_t e = 0; e < patterns.points.values.size() && !low.empty(); ++e) {
    const std::size_t i = e % low.size();
    const double value = patterns.points.values[e];
    if (std::max(low[i] - value, value - high[i]) <= margin * (high[i] - low[i])) continue;
    refuse(
        "{}: {} = {} lies far outside the range that the bank scales, {} to {}. Start a new bank, with {} "
        "that hold every batch.",
        patterns.place(static_cast<std::int64_t>(e / low.size())), bank.column_name(i), value, low[i],
        high[i], spelt::option("bounds"));
  }
}

Scale scale_of(std::vector<api::Interval> bounds, std::size_t inputs) {
  if (bounds.size() == 1) bounds.resize(inputs, api::Interval(bounds[0]));
  Scale scale;
  for (const auto& [low, high] : bounds) {
    if (bounds.size() != inputs || !(high - low > 0 && std::isfinite(high - low))) {
      refuse("{}: give LOW and HIGH, once or for each of the {} inputs, with LOW below HIGH.",
             spelt::option("bounds"), inputs);
    }
    scale.low.push_back(low);
    scale.high.push_back(high);
  }
  return scale;
}

// A study that was written out cannot show whether its tolerance was chosen, so this goes by the value.
void choose_vigilance(Bank& bank, const Control& control) {
  std::optional<double>& tolerance = bank.study.memory->tolerance;
  if (bank.scale.low.empty() || bank.size() > 0 || bank.study.tolerance_given == Given::by_setting ||
      tolerance != MemorySpec().tolerance)
    return;
  tolerance = scaled_vigilance;
  control.note(text("the vigilance for scaled data is {}; {} chooses another", scaled_vigilance,
                    spelt::entry("set", "memory.tolerance", "VALUE")));
}

Layout run_course(Bank& bank, Patterns patterns, const api::LearnOptions& options, Checkpoints checkpoints,
                  const Devices& devices, Control& control) {
  const Resonator resonator(bank.study);
  calibrate(resonator, bank.units, devices, control);
  bank.experience.resize(bank.size(), 1);
  // A bank that goes on learning hears new noise.
  const std::int64_t first = first_number(Purpose::learning) +
                             std::llround(std::reduce(bank.experience.begin(), bank.experience.end()));
  const std::int64_t count = patterns.points.count;
  Course course{bank, std::vector<double>(count, -1), {}};
  course.each_array([&](const char* name, std::vector<double>& values) {
    values = checkpoints.snapshot().find(name).value_or(values);
  });
  if (course.presented[0] > 0) control.note(text("resuming after {} presentations", course.presented[0]));

  Learner learner(resonator, bank, options.rate, devices, control);
  const auto keep = [&] {
    course.each_array([&](const char* name, const std::vector<double>& values) {
      checkpoints.snapshot().keep(name, values);
    });
  };
  checkpoints.guard(keep, [&] {
    for (auto done = static_cast<std::int64_t>(course.presented[0]); done < count * options.epochs; ++done) {
      control.check();
      const std::int64_t units = bank.size();
      const Heard signal =
          send_pattern(resonator, *devices[0], patterns.points.part(done % count, 1), first + done);
      course.assignment[done % count] = static_cast<double>(learner.hear(signal));
      if (bank.size() > units) course.committed_at.push_back(static_cast<double>(done));
      course.presented[0] += 1;
      control.report(course.presented[0], static_cast<double>(count * options.epochs), "presentations");
      checkpoints.save_if_due(keep);
    }
  });
  Layout layout = learnt_layout(course, std::move(patterns));
  layout.attributes["device"] = describe(devices);
  return layout;
}

}  // namespace

std::optional<Layout> learn(Bank bank, Patterns patterns, const api::LearnOptions& options, JobOutput& output,
                            const DeviceRequest& request, Control& control) {
  MemorySpec& memory = *bank.study.memory;
  if (options.max_units > 0) memory.max_units = options.max_units;
  if (!options.bounds.empty())
    bank.set_scale(scale_of(options.bounds, std::max(patterns.points.width(), bank.box().inputs.size())));
  if (options.scale) bank.fit_scale(patterns.points);
  choose_vigilance(bank, control);
  check(bank, patterns, options);
  // Bounds were chosen for these patterns, which may then lie far beyond them.
  if (options.bounds.empty()) require_near_scale(bank, patterns);
  bank.scale.apply(patterns.points, bank.box());
  if (bank.scale.low.empty()) bank.require_inside(patterns);
  Layout identity;
  identity.attributes = bank.identity();
  identity.attributes["given_bank"] = bank.digest();
  identity.attributes["given_patterns"] =
      Digest().add(patterns.points.values).add(patterns.labels.names).hex();
  identity.attributes["given_schedule"] = text("rate {}, epochs {}", options.rate, options.epochs);
  return output.complete_whole(identity, [&] {
    // Each step waits for the last, which a GPU cannot speed up.
    const Devices devices = open_devices(request, {}, control);
    return run_course(bank, std::move(patterns), options, output.checkpoints(identity_of(identity)), devices,
                      control);
  });
}

}  // namespace weightscape
