#include "host/bank/resonator.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/bank/filter.hpp"
#include "host/bank/levels.hpp"
#include "host/orbit/receiving.hpp"
#include "host/spelling.hpp"
#include "kernels/random.hpp"

namespace weightscape {
namespace {

// Its step has about 2 n^3 instructions, which take long to compile.
constexpr int most_filtered_variables = 32;

// The study, if its memory can be built.
Study with_sound_memory(Study study) {
  const MemorySpec& memory = require_memory(study, true);
  const std::string& place = study.place("memory");
  if (study.network.equations && memory.has_weight_errors())
    refuse("{}: memory.bits and the mismatches are errors in weights, and equations have none.", place);
  if (memory.settling_steps() >= memory.presentation) {
    refuse("{}: memory.settle is {}, which leaves none of the presentation's {} steps to count.", place,
           memory.settling_steps(), memory.presentation);
  }
  if (memory.filter && !study.network.coupling.empty()) {
    refuse(
        "{}: a filter chooses its own gain at every step, so remove network.coupling, or use the paper's "
        "unit.",
        place);
  }
  if (memory.filter && study.network.size > most_filtered_variables)
    refuse("{}: a filter takes at most {} variables, not {}.", place, most_filtered_variables,
           study.network.size);
  return study;
}

Family family_of_bank(const Study& study) {
  const MemorySpec& memory = *study.memory;
  return memory.filter ? Family(study, memory.inputs, filtering_system(study))
                       : receiving_family(study, memory.inputs);
}

// Without noise a filter would take its own rounding, or its integrator's error, for a wrong prototype.
double least_noise_share(const Study& study, bool single) {
  const double accuracy = study.run.flow ? study.run.flow->accuracy : 0;
  return std::max(single ? 1e-6 : 1e-10, accuracy * accuracy);
}

template <class T>
T* put_if_any(Workspace& workspace, std::span<T> values) {
  return values.empty() ? nullptr : workspace.put_copy(values.data(), std::ssize(values));
}

// Halves the units along each input in turn, down to blocks.
// NOLINTNEXTLINE(misc-no-recursion): the depth is logarithmic.
void split_into_blocks(std::span<std::int32_t> units, const PointSet& prototypes, std::size_t depth) {
  if (std::ssize(units) <= block_size) return;
  const std::size_t width = prototypes.width();
  const std::int64_t half = (std::ssize(units) / block_size + 1) / 2 * block_size;
  const double* column = prototypes.values.data() + depth % width;
  std::ranges::nth_element(units, units.begin() + half, {},
                           [&](std::int32_t unit) { return column[unit * width]; });
  split_into_blocks(units.first(half), prototypes, depth + 1);
  split_into_blocks(units.subspan(half), prototypes, depth + 1);
}

}  // namespace

const MemorySpec& require_memory(const Study& study, bool with_box) {
  if (!study.memory)
    refuse("{}: this needs a [memory] table. {} gives the study of a map with one.", study.origin,
           spelt::job("storage_set"));
  if (with_box && study.memory->low.empty()) {
    refuse("{}: memory.low and memory.high are missing. {} finds that box.", study.place("memory"),
           spelt::job("storage_set"));
  }
  if (study.ensemble) {
    refuse("{}: a memory is one network, not an ensemble. {} with {} gives one as a study.",
           study.place("ensemble"), spelt::job("study"), spelt::entry("at", "sample", "K"));
  }
  if (study.network.drive.size() != 1) {
    refuse("{}: a memory transmits one neuron, but network.drive lists {}.", study.place("network"),
           study.network.drive.size());
  }
  return *study.memory;
}

Resonator::Resonator(const Study& study) : Resonator(study, weight_quantum(with_sound_memory(study))) {}

Resonator::Resonator(const Study& study, double quantum)
    : memory_(*study.memory),
      family_(family_of_bank(with_fixed_weights_rounded(study, quantum))),
      input_(study, family_, memory_.presentation),
      seed_(study.run.seed),
      is_flow_(study.network.is_flow()) {
  if (study.input) {
    const bool too_short =
        study.input->signal == InputSpec::Signal::samples &&
        std::ssize(study.input->samples) <
            std::int64_t{memory_.presentation + (is_flow_ ? 1 : 0)} * study.input->channels;
    if (too_short || memory_.presentation > input_.longest_window()) {
      refuse("{}: a presentation of {} steps is too long for this input.", study.place("input"),
             memory_.presentation);
    }
  }
  const double noise_std = memory_.noise_std.value_or(0);
  presentation_ = {memory_.presentation,
                   memory_.settling_steps(),
                   memory_.filter,
                   noise_std * noise_std,
                   std::pow(10, -memory_.snr_db / 10),
                   least_noise_share(study, is_single()),
                   study.network.start.empty(),
                   nullptr,
                   family_.shape().inputs,
                   study.run.escape};
  kernel_ = choose_kernel(family_.shape(), {.has_options = study.input.has_value()});
  weight_errors_ = {seed_, quantum, memory_.mismatch, memory_.relative_mismatch};
}

double Resonator::cost() const {
  return family_.step_cost() * memory_.presentation * (family_.shape().single ? 0.25 : 0.5);
}

template <class Launch>
Launch Resonator::begin(Workspace& workspace) const {
  Launch launch{};
  launch.model = family_.upload(workspace);
  launch.kernel = kernel_;
  launch.presentation = presentation_;
  if constexpr (std::derived_from<Launch, UnitLaunch>) {
    launch.weight_errors = weight_errors_;
    launch.loop_compiler = &listening_;
  }
  std::vector<double> unused;  // the whole presentation is one window
  launch.presentation.input = input_.window(0, memory_.presentation, workspace, unused);
  return launch;
}

void Resonator::add_part(PointSet& to, std::span<const double> row, int part) const {
  const std::size_t inputs = memory_.inputs.size();
  for (std::size_t i = 0, column = part * inputs; i < inputs; ++i, ++column)
    to.values.push_back(column < row.size() ? row[column] : std::midpoint(memory_.low[i], memory_.high[i]));
  ++to.count;
}

PointSet Resonator::in_parts(const PointSet& points) const {
  PointSet parts;
  for (int part = 0; points.width() != memory_.inputs.size() && part < memory_.parts_for(points.width());
       ++part) {
    for (std::int64_t row = 0; row < points.count; ++row) add_part(parts, points.row(row), part);
  }
  return parts;
}

Signals Resonator::send(Device& device, const PointSet& parts, std::int64_t patterns,
                        const std::function<void(TransmitLaunch&, Range, Workspace&)>& prepare,
                        std::span<double> carried) const {
  const std::int64_t bytes = parts.count * signal_length(memory_.presentation) * (is_single() ? 4 : 8);
  Signals signals{patterns, std::vector<std::byte>(bytes), std::vector<std::uint8_t>(patterns)};
  std::vector<std::uint8_t> diverged(parts.count);
  Workspace shared(device);
  auto launch = begin<TransmitLaunch>(shared);
  launch.seed = seed_;
  launch.carried = put_if_any(shared, carried);
  launch.signals = shared.reserve<std::byte>(bytes);
  launch.signal_count = parts.count;
  for_each_range(parts.count, carried.empty() ? networks_at_once(launch, device) : 1, [&](Range range) {
    Workspace workspace(device);
    launch.points = {family_.upload_values(parts, range, workspace), range.count};
    prepare(launch, range, workspace);
    launch.first_signal = range.first;
    launch.diverged = workspace.reserve<std::uint8_t>(range.count);
    reserve_batches(launch, device, workspace);
    device.run(launch);
    workspace.get(&diverged[range.first], launch.diverged, range.count);
  });
  for (std::int64_t k = 0; k < parts.count; ++k)
    signals.diverged[k / (parts.count / patterns)] |= diverged[k];
  shared.get(signals.samples.data(), static_cast<std::byte*>(launch.signals), bytes);
  shared.get(carried.data(), launch.carried, std::ssize(carried));
  return signals;
}

Signals Resonator::transmit(Device& device, const PointSet& patterns, std::span<const std::int64_t> numbers,
                            std::span<double> carried) const {
  PointSet parts;
  std::vector<std::int64_t> part_numbers;
  for (std::int64_t row = 0; row < patterns.count; ++row) {
    for (int part = 0; part < memory_.parts_for(patterns.width()); ++part) {
      add_part(parts, patterns.row(row), part);
      part_numbers.push_back(part_number(numbers[row], part));
    }
  }
  const auto prepare = [&](TransmitLaunch& launch, Range range, Workspace& workspace) {
    launch.numbers = workspace.put(&part_numbers[range.first], range.count);
  };
  return send(device, parts, patterns.count, prepare, carried);
}

Signals Resonator::play(Device& device, std::span<const double> samples, std::int64_t count) const {
  const std::int64_t each = memory_.presentation + 1;
  PointSet unused;
  while (unused.count * each < std::ssize(samples)) add_part(unused, {}, 0);
  const auto prepare = [&](TransmitLaunch& launch, Range range, Workspace& workspace) {
    launch.recorded = workspace.put(&samples[range.first * each], range.count * each);
  };
  return send(device, unused, count, prepare, {});
}

std::vector<Match> Resonator::recall(Device& device, const Units& units, const Signals& signals,
                                     const RecallExtras& extras, Control& control) const {
  const std::int64_t presentations = signals.count;
  if (units.prototypes.count == 0) return std::vector<Match>(presentations);
  Workspace workspace(device);
  auto launch = begin<RecallLaunch>(workspace);
  const PointSet parts = in_parts(units.prototypes);
  const PointSet& rows = parts.count > 0 ? parts : units.prototypes;
  launch.parts = memory_.parts_for(units.prototypes.width());
  launch.points = {family_.upload_values(rows, {0, rows.count}, workspace), units.prototypes.count,
                   units.order.empty() ? nullptr : workspace.put(units.order)};
  launch.weight_errors.chip = extras.chip;
  if (!extras.unit_numbers.empty()) {
    launch.unit_numbers = workspace.put(extras.unit_numbers);
    launch.units_each = units.prototypes.count / presentations;
  }
  const std::int64_t listeners = launch.units_each > 0 ? launch.units_each : launch.points.count;
  launch.tolerances = workspace.put(units.tolerances);
  launch.signals = workspace.put(signals.samples);
  launch.presentations = static_cast<int>(presentations);
  launch.own_units = extras.own_units.empty() ? nullptr : workspace.put(extras.own_units);
  launch.errors = extras.errors.empty() ? nullptr : workspace.reserve<double>(std::ssize(extras.errors));
  launch.trace = extras.trace.empty() ? nullptr : workspace.reserve<double>(std::ssize(extras.trace));
  launch.carried = put_if_any(workspace, extras.carried);

  // A core takes everything as one batch. A GPU is filled with presentations first, and then with slices.
  const LaunchBudget budget = device.launch_budget();
  const std::int64_t lanes = device.footprint(launch).lanes;
  const std::int64_t wanted = std::min(budget.networks, networks_at_once(launch, device));
  const std::int64_t group_size =
      launch.carried != nullptr ? presentations : (presentations + wanted - 1) / wanted;
  const std::int64_t groups = (presentations + group_size - 1) / group_size;
  const std::int64_t slices =
      std::clamp(wanted / presentations, std::int64_t{1}, (listeners + lanes - 1) / lanes);
  launch.group_size = static_cast<int>(group_size);
  launch.slices = static_cast<int>(slices);
  reserve_batches(launch, device, workspace, groups * slices);
  std::vector<Match> matches(slices * presentations);
  launch.matches = workspace.put_copy(matches.data(), std::ssize(matches));

  const double unit_cost = cost() * static_cast<double>(presentations * launch.parts);
  const double busy = static_cast<double>(groups * slices) / static_cast<double>(wanted);
  const std::int64_t round = lanes * slices;
  for_each_range(
      listeners,
      (static_cast<std::int64_t>(busy * budget.operations_in(is_single()) / unit_cost) / round + 1) * round,
      [&](Range range) {
        control.check();
        launch.first_unit = range.first;
        launch.end_unit = range.first + range.count;
        device.run(launch);
        control.operations += unit_cost * static_cast<double>(range.count);
      });

  device.merge_slices(launch.matches, slices, presentations);
  matches.resize(presentations);
  workspace.get(matches.data(), launch.matches, presentations);
  workspace.get(extras.errors.data(), launch.errors, std::ssize(extras.errors));
  workspace.get(extras.trace.data(), launch.trace, std::ssize(extras.trace));
  workspace.get(extras.carried.data(), launch.carried, std::ssize(extras.carried));
  return matches;
}

Trials Resonator::make_trials(Purpose purpose, int count, int parts) const {
  if (const double bytes = 8.0 * count * parts * memory_.presentation; bytes > 2e9) {
    refuse("{} trials of {} steps would take {}. Lower memory.presentation or memory.trials.", count,
           std::int64_t{parts} * memory_.presentation, readable_bytes(bytes));
  }
  Trials trials{count, {}, {}};
  for (std::int64_t k = 0; k < std::int64_t{count} * parts; ++k) {
    const std::int64_t number = part_number(first_number(purpose) + k % count, k / count);
    for (int i = 0; i < size(); ++i) trials.starts.push_back(random_start(seed_, number, i));
    for (int t = 0; t <= memory_.presentation; t += 2) {
      const RandomPair noise = Random(seed_, Stream::presentation_noise, number).normal(t / 2);
      trials.noise.push_back(noise.first);
      if (t < memory_.presentation) trials.noise.push_back(noise.second);
    }
  }
  return trials;
}

// A unit's sum is that of its parts, so their errors join as a root mean square, or a filter's as a geometric
// mean.
void Resonator::compare(Device& device, const PointSet& units, std::span<const std::int64_t> unit_numbers,
                        const PointSet& patterns, const Trials& trials, Control& control,
                        const std::function<void(std::int64_t, std::span<double>)>& use, int chip) const {
  if (units.width() == memory_.inputs.size())
    return compare_part(device, units, unit_numbers, patterns, trials, 0, chip, control, use);
  const int parts = memory_.parts_for(units.width());
  for_each_range(units.count, (1 << 22) / trials.count + 1, [&](Range range) {
    std::vector<double> means(range.count * trials.count);
    const PointSet own = in_parts(units.part(range.first, range.count));
    const PointSet sent = in_parts(patterns.part(range.first, range.count));
    for (int part = 0; part < parts; ++part) {
      compare_part(device, own.part(part * range.count, range.count), unit_numbers.subspan(range.first),
                   sent.part(part * range.count, range.count), trials, part, chip, control,
                   [&](std::int64_t i, std::span<double> errors) {
                     for (double* mean = &means[i * trials.count]; const double error : errors)
                       *mean++ += (memory_.filter ? std::log(error) : error * error) / parts;
                   });
    }
    for (double& mean : means) mean = memory_.filter ? std::exp(mean) : std::sqrt(mean);
    for (std::int64_t i = 0; i < range.count; ++i)
      use(range.first + i, std::span(means).subspan(i * trials.count, trials.count));
  });
}

void Resonator::compare_part(Device& device, const PointSet& units,
                             std::span<const std::int64_t> unit_numbers, const PointSet& patterns,
                             const Trials& trials, int part, int chip, Control& control,
                             const std::function<void(std::int64_t, std::span<double>)>& use) const {
  Workspace shared(device);
  auto launch = begin<PairLaunch>(shared);
  const auto put_part = [&](const std::vector<double>& all, std::int64_t each) {
    return shared.put(&all[part * each * trials.count], each * trials.count);
  };
  launch.weight_errors.chip = chip;
  launch.trials = trials.count;
  launch.starts = put_part(trials.starts, size());
  launch.noise = put_part(trials.noise, memory_.presentation + 1);
  // A core takes a unit through all its trials. A GPU that the units would not fill shares the trials out
  // too.
  const LaunchBudget budget = device.launch_budget();
  launch.group_size = trials.count;
  const std::int64_t wanted = std::min(budget.networks, networks_at_once(launch, device));
  const std::int64_t lanes = device.footprint(launch).lanes;
  const double pairs = std::min(static_cast<double>(budget.bytes) / 16 / sizeof(double),
                                budget.operations_in(is_single()) / (2 * cost()));
  const std::int64_t at_once =
      std::min(networks_at_once(launch, device),
               (static_cast<std::int64_t>(pairs) / trials.count / lanes + 1) * lanes);
  std::vector<double> errors;
  for_each_range(units.count, at_once, [&](Range range) {
    control.check();
    Workspace workspace(device);
    launch.points = {family_.upload_values(units, range, workspace), range.count};
    launch.patterns = family_.upload_values(patterns, range, workspace);
    launch.unit_numbers = workspace.put(&unit_numbers[range.first], range.count);
    errors.resize(range.count * trials.count);
    launch.errors = workspace.reserve<double>(std::ssize(errors));
    const std::int64_t most_groups = std::max<std::int64_t>(1, wanted / range.count);
    launch.group_size = static_cast<int>((trials.count + most_groups - 1) / most_groups);
    const std::int64_t groups = (trials.count + launch.group_size - 1) / launch.group_size;
    reserve_batches(launch, device, workspace, groups * ((range.count + lanes - 1) / lanes));
    device.run(launch);
    workspace.get(errors.data(), launch.errors, std::ssize(errors));
    for (std::int64_t i = 0; i < range.count; ++i)
      use(range.first + i, std::span(errors).subspan(i * trials.count, trials.count));
  });
}

void arrange(Units& units, std::int64_t presentations) {
  const std::int64_t count = units.prototypes.count;
  if (presentations < 100 || count <= 2 * block_size) return;
  std::vector<std::int32_t> sorted(count);
  std::iota(sorted.begin(), sorted.end(), 0);
  split_into_blocks(sorted, units.prototypes, 0);
  const std::int64_t blocks = count / block_size;  // a partial one stays last
  const std::int64_t stride = visiting_stride(blocks);
  units.order = sorted;
  for (std::int64_t block = 0; block < blocks; ++block) {
    std::copy_n(&sorted[block * stride % blocks * block_size], block_size, &units.order[block * block_size]);
  }
}

}  // namespace weightscape
