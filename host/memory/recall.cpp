#include "host/memory/recall.hpp"

#include <algorithm>
#include <cmath>

#include "host/spelling.hpp"

namespace weightscape {
namespace {

constexpr double most_bytes_a_pattern = 2e9;

// For one pattern.
std::int64_t steps_of(const Bank& bank) {
  const MemorySpec& memory = *bank.study.memory;
  return std::int64_t{memory.parts_for(bank.box().inputs.size())} * memory.presentation;
}

Layout recall_layout(const Bank& bank, const Patterns& patterns, const api::RecallOptions& options) {
  const MemorySpec memory = bank.box();
  Layout layout;
  layout.attributes = result_attributes("recall", bank.study);
  layout.attributes["given_bank"] = bank.digest();
  layout.attributes["given_patterns"] = Digest().add(patterns.points.values).add(patterns.labels.names).hex();
  layout.attributes["given_mode"] = text("{}{}", options.continuous ? "continuous" : "separate",
                                         options.noise_by_value ? ", noise by value"
                                         : options.signals      ? ", recorded"
                                                                : "");
  layout.attributes["unit_count"] = bank.size();
  layout.outer = {"pattern"};
  layout.dimensions = {counting_dimension("pattern", patterns.points.count),
                       named_dimension("input", memory.inputs)};
  layout.fields = {
      {"best_unit", Type::int64, {}, "unit with the lowest error"},
      {"best_error", Type::float64, {}, "lowest error"},
      {"winner", Type::int64, {}, "best unit among those that fire (-1 for none)"},
      {"fired", Type::int64, {}, "units that fire"},
      {"outside", Type::uint8, {}, "the pattern is outside the storage box"},
      {"patterns", Type::float64, {"input"}, "pattern, as the transmitter's weights hold it"},
  };
  if (options.signals)
    std::erase_if(layout.fields,
                  [](const Field& field) { return field.name == "outside" || field.name == "patterns"; });
  if (options.errors || options.trace || !bank.labels.empty())
    layout.dimensions.push_back(counting_dimension("unit", bank.size()));
  if (!bank.labels.empty())
    bank.labels.add_field(layout, {"recalled_label", {}, {}, "label of the winner", 2});
  if (options.errors) layout.fields.push_back({"errors", Type::float64, {"unit"}, "error"});
  if (options.trace) {
    layout.dimensions.push_back(
        dimension_of("step", steps_of(bank), [](std::int64_t t) { return static_cast<double>(t + 1); }));
    layout.fields.push_back(
        {"trace", Type::float64, {"unit", "step"}, memory.filter ? "term of the score" : "squared error"});
  }
  layout.fields.push_back(
      {status_field, Type::uint8, {}, "status (0 ok, 1 the transmitter diverged, 255 pending)"});
  if (!patterns.labels.empty())
    layout.constants.push_back({"label", {"pattern"}, "label of the pattern", patterns.labels.column()});
  if (!bank.labels.empty())
    layout.constants.push_back({"unit_label", {"unit"}, "label of the unit", bank.labels.column()});
  if (options.errors || options.trace)
    layout.constants.push_back({"tolerance", {"unit"}, "tolerance", bank.units.tolerances});
  return layout;
}

// A presentation's number from its pattern. The values are rounded to 2^-24 of the box first, since the same
// row may differ in its last bits when it is computed in another batch.
std::int64_t number_by_value(std::span<const double> pattern, const MemorySpec& box) {
  std::vector<double> levels;
  for (std::size_t i = 0; i < pattern.size(); ++i)
    levels.push_back(std::round((pattern[i] - box.low[i]) / (box.high[i] - box.low[i]) * 0x1p24) + 0.0);
  return static_cast<std::int64_t>(Digest().add(levels).value() % first_number(Purpose::calibration));
}

class Recall {
 public:
  Recall(Bank bank, PointSet patterns, api::RecallOptions options)
      : resonator_(bank.study),
        box_(bank.box()),
        steps_(steps_of(bank)),
        units_(std::move(bank.units)),
        labels_(std::move(bank.labels)),
        label_bytes_(labels_.longest()),
        patterns_(std::move(patterns)),
        options_(std::move(options)) {}

  [[nodiscard]] double cost() const {
    const std::int64_t parts = steps_ / box_.presentation;
    return resonator_.cost() * static_cast<double>((units_.prototypes.count + 20) * parts);
  }

  // `carried` is empty, or holds the transmitter's state and then the units'.
  Tile present(Device& device, const Items& items, std::span<double> carried, Control& control) const {
    const auto count = static_cast<std::int64_t>(items.size());
    PointSet patterns;
    std::vector<std::int64_t> numbers;
    for (std::int64_t i = 0; i < count; ++i) {
      numbers.push_back(options_.noise_by_value ? number_by_value(patterns_.row(items[i]), box_) : items[i]);
      patterns.add(patterns_.row(items[i]));
    }
    const std::size_t transmitter = carried.empty() ? 0 : resonator_.size();
    const Signals signals = options_.signals
                                ? resonator_.play(device, patterns.values, count)
                                : resonator_.transmit(device, patterns, numbers, carried.first(transmitter));
    std::vector<double> errors(options_.errors ? count * units_.prototypes.count : 0);
    std::vector<double> trace(options_.trace ? count * units_.prototypes.count * steps_ : 0);
    std::vector<Match> matches = resonator_.recall(
        device, units_, signals, {{}, errors, trace, carried.subspan(transmitter)}, control);

    const auto column = [&](const auto& value) {
      std::vector<decltype(value(0))> values(count);
      for (std::int64_t i = 0; i < count; ++i) values[i] = value(i);
      return Column(std::move(values));
    };
    Tile tile;
    tile["best_unit"] = column([&](std::int64_t i) { return std::int64_t{matches[i].best_unit}; });
    tile["best_error"] = column(
        [&](std::int64_t i) { return signals.diverged[i] != 0 ? double{NAN} : matches[i].best_error; });
    tile["winner"] = column([&](std::int64_t i) { return std::int64_t{matches[i].winner}; });
    if (!labels_.empty())
      tile["recalled_label"] = labels_.values_at(values_of<std::int64_t>(tile, "winner"), label_bytes_);
    tile["fired"] = column([&](std::int64_t i) { return std::int64_t{matches[i].fired}; });
    tile["outside"] = column([&](std::int64_t i) {
      return static_cast<std::uint8_t>(!options_.signals && is_outside(patterns.row(i), box_));
    });
    tile["patterns"] = patterns.values;
    tile["errors"] = std::move(errors);
    tile["trace"] = std::move(trace);
    tile[status_field] = signals.diverged;
    return tile;
  }

  // Goes on from the states after the last tile, or replays from the snapshot, or from the very start.
  Tile present_in_turn(Device& device, const Items& items, Snapshot& snapshot, Control& control) {
    if (chain_.empty()) chain_ = snapshot.find("chain").value_or(std::vector<double>());
    if (chain_.empty() || chain_[0] > static_cast<double>(items.range.first)) {
      chain_.assign(1 + (units_.prototypes.count + 1) * resonator_.size(), 0);
      std::fill_n(chain_.begin() + 1, resonator_.size(), NAN);
    }
    const std::span<double> carried = std::span(chain_).subspan(1);
    const auto behind = static_cast<std::int64_t>(chain_[0]);
    for_each_range(items.range.first - behind, items.range.count, [&](Range range) {
      present(device, {{behind + range.first, range.count}, {}}, carried, control);
    });
    chain_[0] = static_cast<double>(items.range.first);
    snapshot.keep("chain", chain_);
    chain_[0] += static_cast<double>(items.range.count);
    return present(device, items, carried, control);
  }

 private:
  Resonator resonator_;
  MemorySpec box_;
  std::int64_t steps_;
  Units units_;
  Labels labels_;
  std::size_t label_bytes_;
  PointSet patterns_;
  api::RecallOptions options_;
  std::vector<double> chain_;  // how many patterns have been presented, and then the states
};

}  // namespace

Job recall_job(Bank bank, Patterns patterns, const api::RecallOptions& options) {
  if (patterns.points.count == 0) refuse("{}: it holds no patterns.", patterns.source);
  const auto period = static_cast<double>(steps_of(bank));
  if (const double bytes = 8.0 * static_cast<double>(bank.size()) * period;
      options.trace && bytes > most_bytes_a_pattern) {
    refuse("{} would take {} for each pattern, and the limit is {}. Trace a smaller bank.",
           spelt::enabled("trace"), readable_bytes(bytes), readable_bytes(most_bytes_a_pattern));
  }
  if (!options.signals) bank.scale.apply(patterns.points, bank.box());
  Job job;
  job.layout = recall_layout(bank, patterns, options);
  job.unit = "patterns";
  job.single = bank.study.run.single;
  job.networks_per_item = options.continuous ? bank.size() + 1 : threads_per_presentation(bank.size());
  job.scratch_bytes = 16.0 * period;
  if (!options.continuous && !options.errors && !options.trace) arrange(bank.units, patterns.points.count);
  const auto recall = std::make_shared<Recall>(std::move(bank), std::move(patterns.points), options);
  job.item_cost = recall->cost();
  // Each tile builds every unit's weights again.
  job.least_items = static_cast<std::int64_t>(std::clamp(3e10 / job.item_cost, 1.0, 128.0));
  if (options.continuous) {
    job.sequential = true;
    job.snapshot = std::make_shared<Snapshot>();
    job.compute_in_turn = [recall, snapshot = job.snapshot](const Devices& devices, const Items& items,
                                                            Control& control) {
      return recall->present_in_turn(*devices[0], items, *snapshot, control);
    };
  } else {
    job.compute = [recall](Device& device, const Items& items, Control& control) {
      return recall->present(device, items, {}, control);
    };
  }
  return job;
}

}  // namespace weightscape
