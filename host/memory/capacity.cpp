#include "host/memory/capacity.hpp"

#include <algorithm>
#include <cmath>

#include "host/engine/grid.hpp"
#include "host/map/map.hpp"
#include "host/memory/clusters.hpp"
#include "host/memory/lattice_search.hpp"

namespace weightscape {
namespace {

constexpr double bank_check_operations = 2e12;

struct Condition {
  Study study;
  std::optional<std::int64_t> bank_units;
  std::string name;  // the values that the best unit depends on
};

Condition condition_at(const Study& study, const std::vector<Axis>& axes, std::int64_t index) {
  Condition condition{study, {}, ""};
  MemorySpec& memory = *condition.study.memory;
  for (std::size_t a = axes.size(); a-- > 0; index /= axes[a].count) {
    const std::string& name = axes[a].name;
    const double value = axes[a].value(index % axes[a].count);
    if (!axes[a].sweeps_memory()) condition.study.parameters[name] = value;
    if (name == "memory.snr_db") std::tie(memory.snr_db, memory.noise_std) = std::pair(value, std::nullopt);
    if (name == "memory.noise_std") std::tie(memory.snr_db, memory.noise_std) = std::pair(HUGE_VAL, value);
    if (name == "memory.presentation") memory.presentation = static_cast<int>(value);
    if (name == "memory.tolerance") memory.tolerance = value;
    if (name == "memory.mismatch") memory.mismatch = value;
    if (name == "memory.relative_mismatch") memory.relative_mismatch = value;
    if (name == "memory.unit") memory.filter = value != 0;
    if (name == "memory.settle") memory.settle = static_cast<int>(value);
    if (name == "memory.bits") memory.bits = static_cast<int>(value);
    if (name == "memory.units") condition.bank_units = static_cast<std::int64_t>(value);
    if (name != "memory.tolerance" && name != "memory.units") condition.name += text("{} ", value);
  }
  return condition;
}

bool has_chips(const Study& study) {
  return study.memory->has_mismatch() || study.axis("memory.mismatch") != nullptr ||
         study.axis("memory.relative_mismatch") != nullptr;
}

// Each key at the end of its axis that is the hardest to build, so that no later condition is refused.
Condition hardest_condition(const Study& study, const std::vector<Axis>& axes) {
  std::int64_t index = 0;
  for (const Axis& axis : axes) {
    const std::vector<std::int64_t> places = numbers_from(0, axis.sweeps_memory() ? axis.count : 1);
    const double sign = axis.name == "memory.presentation" ? -1 : 1;
    index = index * axis.count +
            std::ranges::max(places, {}, [&](std::int64_t k) { return sign * axis.value(k); });
  }
  return condition_at(study, axes, index);
}

Layout capacity_layout(const Study& study) {
  Layout layout;
  layout.attributes = result_attributes("capacity", study);
  layout.dimensions = {named_dimension("input", study.memory->inputs)};
  layout.fields = {
      {"noise_floor", Type::float64, {}, "mean error of the matching unit"},
      {"firing_share", Type::float64, {}, "how often the matching unit fires"},
      {"empty_share", Type::float64, {}, "share of the box without a cluster"},
      {"geometric_capacity", Type::float64, {}, "geometric estimate (patterns)"},
      {"measured_capacity", Type::int64, {}, "capacity at 99% (patterns)"},
      {"capacity_low", Type::int64, {}, "lower 95% bound of the capacity"},
      {"capacity_high", Type::int64, {}, "upper 95% bound of the capacity"},
      {"lattice", Type::int64, {"input"}, "prototypes along each input"},
      {"accuracy", Type::float64, {}, "how often that lattice's best unit is the right one"},
      {"whole_bank_trials", Type::int64, {}, "trials in which every unit competed", 3},
      {"max_units_reached", Type::uint8, {}, "the capacity may be larger than memory.max_units"},
      {"firing_capacity", Type::int64, {}, "capacity by the winner (patterns)"},
      {"weights", Type::int64, {}, "weights in both layers at that capacity"},
      {"weights_per_pattern", Type::float64, {}, "weights for each pattern stored"},
      {"bank_units", Type::int64, {}, "units in the bank that was tried"},
      {"bank_lattice", Type::int64, {"input"}, "that bank's prototypes along each input"},
      {"bank_accuracy", Type::float64, {}, "how often the best unit is the right one"},
      {"bank_accuracy_error", Type::float64, {}, "standard error of that accuracy"},
      {"miss_rate", Type::float64, {}, "how often the right unit is silent"},
      {"miss_rate_error", Type::float64, {}, "standard error of the miss rate"},
      {"false_alarm_rate", Type::float64, {}, "how often a wrong unit fires"},
      {"false_alarm_rate_error", Type::float64, {}, "standard error of the false alarm rate"},
      {status_field, Type::uint8, {}, "status (0 ok, 255 pending)"},
  };
  if (!has_chips(study)) return layout;
  const int chips = study.memory->chips;
  layout.dimensions.push_back(
      dimension_of("yield", chips, [chips](std::int64_t k) { return static_cast<double>(k + 1) / chips; }));
  layout.fields.push_back(
      {"measured_yield", Type::float64, {}, "share of the chips that hold that lattice", 3});
  layout.fields.push_back({"capacity_by_yield", Type::int64, {"yield"}, "capacity at 99% (patterns)", 3});
  return layout;
}

// The bank whose misses and false alarms are reported: of the swept size, or the study's, or the largest
// found.
Lattice bank_to_try(const Condition& condition, const Lattice& measured) {
  const Lattice& given = condition.study.memory->lattice;
  const Lattice& shape = given.empty() ? measured : given;
  const std::int64_t units = condition.bank_units.value_or(std::max<std::int64_t>(1, product(shape)));
  const LatticeChain chain = chain_through(shape, units);
  return chain.at(chain.size() - 1);
}

Tile measure(const Condition& condition, Snapshot& snapshot, const Devices& devices, Control& control) {
  LatticeTrials trials(condition.study, condition.name, snapshot, devices, control);
  const Resonator& resonator = trials.resonator();
  const NetworkSpec& network = condition.study.network;
  const std::vector<double> clusters = snapshot.remember(
      text("{}clusters {}", condition.name, resonator.memory().tolerance.value_or(NAN)), [&] {
        const Clusters found = measure_clusters(resonator, devices, control);
        return std::vector{found.noise_floor, found.firing_share, found.empty_share,
                           found.geometric_capacity};
      });
  LatticeJudge judge(trials);
  const MeasuredCapacity measured = measure_capacity(judge);
  const std::int64_t capacity = product(measured.lattice);
  const Lattice bank = bank_to_try(condition, measured.lattice);
  const Score score = trials.score(
      bank,
      {.purpose = Purpose::bank_check,
       .tolerance = LatticeTrials::Tolerance::study,
       .chip = 0,
       .trials = trials.affordable_trials(bank, bank_check_operations, resonator.memory().trials / 160 + 1)});
  const auto is_wire = [](const Affine& weight) { return !weight.is(0); };
  const std::int64_t weights =
      (capacity + 1) *
      (std::ranges::count_if(network.weights, is_wire) + std::ranges::count_if(network.linear, is_wire) +
       (network.equations ? std::ssize(network.equations->formula.parameters()) : 0));

  Tile tile;
  const auto put = [&](const std::string& name, auto value) { tile[name] = std::vector{value}; };
  const auto put_rate = [&](const std::string& name, const Rate& rate) {
    put(name, rate.value());
    put(name + "_error", (rate.bound(1) - rate.bound(-1)) / 2);
  };
  put("noise_floor", clusters[0]);
  put("firing_share", clusters[1]);
  put("empty_share", clusters[2]);
  put("geometric_capacity", clusters[3]);
  put("measured_capacity", capacity);
  put("capacity_low", measured.low);
  put("capacity_high", measured.high);
  tile["lattice"] = measured.lattice;
  put("accuracy", measured.accuracy);
  put("whole_bank_trials", measured.whole_bank_trials);
  put("measured_yield", measured.yield);
  tile["capacity_by_yield"] = capacity_by_yield(judge, measured.lattice);
  put("max_units_reached", static_cast<std::uint8_t>(measured.at_limit));
  put("firing_capacity", measure_firing_capacity(judge, measured.lattice));
  put("weights", weights);
  put("weights_per_pattern", static_cast<double>(weights) / static_cast<double>(capacity));
  put("bank_units", product(bank));
  tile["bank_lattice"] = bank;
  put_rate("bank_accuracy", {score.wrong_best.trials - score.wrong_best.count, score.wrong_best.trials});
  put_rate("miss_rate", score.silent);
  put_rate("false_alarm_rate", score.false_alarm);
  put(status_field, std::uint8_t{0});
  return tile;
}

}  // namespace

// The true cost follows the capacity, which is the unknown. This is about that of a few hundred.
Workload capacity_workload(const Resonator& resonator) {
  const auto trials = static_cast<double>(resonator.memory().trials);
  return {resonator.cost() * trials * 1e4, trials, resonator.is_single()};
}

Job capacity_job(const Study& study, const Control& control) {
  const MemorySpec& memory = require_memory(study, true);
  std::vector<Axis> axes = study.axes;
  std::erase_if(axes, [&](const Axis& axis) { return std::ranges::contains(memory.inputs, axis.name); });
  if (study.axis("memory.snr_db") != nullptr && study.axis("memory.noise_std") != nullptr) {
    refuse("{}: the noise is swept twice. Keep one of memory.snr_db and memory.noise_std.",
           study.place("axis.memory.noise_std"));
  }
  if (study.run.listed > 0 && !std::ranges::all_of(axes, &Axis::sweeps_memory))
    refuse("{}: `capacity` sweeps axes, not run.points. Write them as axes.", study.place("run"));
  Job job;
  job.layout = capacity_layout(study);
  add_axes(job.layout, study, axes);
  const Resonator hardest(
      hardest_condition(study, axes).study);  // which checks it, before anything is written
  note_ignored_axes(study, axes, control);
  job.unit = "conditions";
  job.single = study.run.single;
  const Workload each = capacity_workload(hardest);
  job.networks_per_item = static_cast<std::int64_t>(each.threads);
  job.item_cost = each.operations;
  job.one_at_a_time = true;
  job.snapshot = std::make_shared<Snapshot>();
  job.compute_in_turn = [study, axes, snapshot = job.snapshot](const Devices& devices, const Items& items,
                                                               Control& running) {
    return measure(condition_at(study, axes, items[0]), *snapshot, devices, running);
  };
  return job;
}

}  // namespace weightscape
