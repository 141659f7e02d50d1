#include "host/memory/storage_set.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/engine/grid.hpp"
#include "host/job/runner.hpp"
#include "host/map/cells.hpp"
#include "host/map/coexistence.hpp"
#include "host/map/map.hpp"
#include "host/map/refinement.hpp"
#include "host/memory/bank.hpp"
#include "host/memory/largest_box.hpp"
#include "host/spelling.hpp"

namespace weightscape {
namespace {

constexpr std::int64_t cells_at_once = 1 << 19;

StorageCriteria criteria_of(const api::StorageSetOptions& options) {
  return {options.chaos_margin, options.sync_margin, options.frozen};
}

// A cell's values are read by position, so none may have been selected, averaged or put in another order.
void require_as_computed(const Result& map, const Study& mapped, const Names& datasets) {
  Layout computed;
  CellEngine(mapped).describe(computed);
  if (mapped.run.starts > 1) describe_starts(computed, mapped.run.starts);
  const auto is_whole = [&](const std::string& name) {
    const Dimension& there = map.layout().dimension(name);
    const Dimension& whole = computed.dimension(name);
    return there.coordinates(0, there.size) == whole.coordinates(0, whole.size);
  };
  for (const std::string& name : datasets) {
    const Field* there = map.layout().field(name);
    if (there == nullptr)
      refuse("{}: it lacks the dataset '{}'. Map it again, and keep that.", map.name(), name);
    const Field* whole = computed.field(name);
    if (whole == nullptr || there->type != whole->type || there->inner != whole->inner ||
        !std::ranges::all_of(whole->inner, is_whole))
      refuse("{}: its dataset '{}' is no longer as it was computed. Use the whole map.", map.name(), name);
  }
}

Study checked_study(const Result& map, const Names& settings, const api::StorageSetOptions& options) {
  map.require_kind("map", "map");
  map.require_whole_and_finished();
  if (!(options.min_share > 0 && options.min_share <= 1))
    refuse("{}: it must be above 0 and at most 1.", spelt::option("min_share", options.min_share));
  if (!(options.chaos_margin >= 0 && options.sync_margin >= 0)) refuse("a margin cannot be negative.");
  const Study mapped = map.study();
  if (mapped.ensemble) {
    refuse(
        "{}: it maps an ensemble, and a storage set is one network's. Map one sample: {} with {} gives its "
        "study.",
        map.name(), spelt::job("study"), spelt::entry("at", "sample", "K"));
  }
  if (mapped.run.points() > 0)
    refuse(
        "{}: its points have no cells from which to build a box. Map it again without run.sobol or "
        "run.points.",
        map.name());
  if (!mapped.run.continuation.empty()) {
    refuse(
        "{}: its cells depend on those before them, and a pattern's do not. Map it again with run.starts in "
        "place of run.continuation.",
        map.name());
  }
  for (const Axis& axis : parameter_axes(mapped)) {
    if (!map.data().has(axis.name) ||
        map.data().read<double>(axis.name) != std::get<0>(dimension_of(axis).coordinates(0, axis.count)))
      refuse("{}: its axis '{}' is no longer that of its study. Use the whole map.", map.name(), axis.name);
  }
  if (mapped.network.drive.empty())
    refuse("{}: it has no conditional spectra. Map it again with network.drive set.", map.name());
  if (options.frozen && mapped.run.frozen_drive.empty())
    refuse("{}: it has no frozen spectra. Map it again with run.frozen_drive set.", map.name());
  require_as_computed(map, mapped, datasets_for(criteria_of(options), map.layout()));
  for (const std::string& written : settings) {
    const Setting setting(written);
    const Names& key = setting.key;
    if (key[0] == "memory" || (key.size() == 2 && key[0] == "parameters" && mapped.axis(key[1]) != nullptr))
      continue;
    refuse("{}: the map was not computed with that. Here {} can only pin an axis or change a memory key.",
           setting.place, spelt::option("set"));
  }
  return map.study(settings);
}

// The cells in rising order along each axis, which a list of values need not have.
Mask sorted_mask(const std::vector<Axis>& axes, const std::vector<std::uint8_t>& storable) {
  Mask mask{{}, std::vector<std::uint8_t>(storable.size())};
  std::vector<std::vector<std::int64_t>> orders;
  for (const Axis& axis : axes) {
    std::vector<std::int64_t>& order = orders.emplace_back(numbers_from(0, axis.count));
    std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return axis.value(i); });
    std::ranges::transform(order, std::back_inserter(mask.axes.emplace_back()),
                           [&](std::int64_t i) { return axis.value(i); });
  }
  for (std::int64_t cell = 0; cell < std::ssize(storable); ++cell) {
    std::int64_t source = 0;
    std::int64_t stride = 1;
    for (std::size_t a = axes.size(); a-- > 0; stride *= axes[a].count)
      source += orders[a][cell / stride % axes[a].count] * stride;
    mask.passes[cell] = storable[source];
  }
  return mask;
}

Tile part_of(const Tile& tile, std::int64_t items, Range range) {
  Tile part;
  for (const auto& [name, column] : tile) {
    part[name] = std::visit(
        [&]<class Values>(const Values& values) {
          const std::int64_t width = std::ssize(values) / items;
          return Column(Values(values.begin() + range.first * width,
                               values.begin() + (range.first + range.count) * width));
        },
        column);
  }
  return part;
}

}  // namespace

StorageSet::StorageSet(const Result& map, const Names& settings, const api::StorageSetOptions& options)
    : map_(map),
      study_(checked_study(map, settings, options)),
      options_(options),
      criteria_(criteria_of(options)),
      test_(study_, criteria_) {
  pin_axes(map.study());
  if (study_.run.refine > 0) statuses_ = map.data().read<std::uint8_t>(status_field);
  identity_.attributes = result_attributes("storage-set", study_);
  identity_.attributes["given_criteria"] =
      text("chaos margin {}, sync margin {}, frozen {}, min share {}, checks {}", options.chaos_margin,
           options.sync_margin, options.frozen, options.min_share, options.checks);
}

void StorageSet::pin_axes(const Study& mapped) {
  std::int64_t stride = map_.layout().items();
  for (const Axis& axis : parameter_axes(mapped)) {
    stride /= axis.count;
    counts_.push_back(axis.count);
    if (axis.count == 1 && study_.axis(axis.name) != nullptr) {
      study_.pin(axis.name, axis.value(0));
    } else if (study_.axis(axis.name) == nullptr) {
      double& pinned = study_.parameters.at(axis.name);
      const std::int64_t nearest = axis.nearest(pinned);
      if (std::abs(axis.value(nearest) - pinned) > 1e-9 * std::max(1.0, std::abs(pinned))) {
        refuse("{}: the map has no cells there. The nearest value is {}.",
               spelt::entry("set", "parameters." + axis.name, pinned), axis.value(nearest));
      }
      pinned = axis.value(nearest);
      first_cell_ += nearest * stride;
    } else if (study_.memory && !std::ranges::contains(study_.memory->inputs, axis.name)) {
      refuse("{}: its axis '{}' is not among memory.inputs. Pin it, as with {}.", map_.name(), axis.name,
             spelt::entry("set", "parameters." + axis.name, axis.value(axis.count / 2)));
    } else {
      axes_.push_back(axis);
      strides_.push_back(stride);
    }
  }
  if (axes_.empty()) refuse("{}: no axis is left to carry a pattern.", map_.name());
}

std::int64_t StorageSet::cells() const {
  return std::accumulate(axes_.begin(), axes_.end(), std::int64_t{1},
                         [](std::int64_t cells, const Axis& axis) { return cells * axis.count; });
}

Workload StorageSet::workload() const {
  const auto count = static_cast<double>(cells());
  return {test_.receiver_cost() * count, count};
}

// The cells lie in the map with gaps where an axis is pinned. One that was skipped is read from a corner.
Tile StorageSet::read_cells(const Names& datasets, Range cells) const {
  std::vector<std::int64_t> places = numbers_from(cells.first, cells.count);
  for (std::int64_t& place : places) {
    std::int64_t rest = std::exchange(place, first_cell_);
    for (std::size_t a = axes_.size(); a-- > 0; rest /= axes_[a].count)
      place += rest % axes_[a].count * strides_[a];
    if (statuses_.empty()) continue;
    place = stand_in_for(place, counts_,
                         [&](std::int64_t cell) { return Status{statuses_[cell]} != Status::skipped; });
  }
  Tile tile;
  for (const std::string& name : datasets) tile[name] = map_.gather(*map_.layout().field(name), places);
  return tile;
}

std::vector<std::uint8_t> StorageSet::judge_cells(const Devices& devices, Control& control) const {
  const Grid grid(study_, study_.used_parameters(), axes_);
  std::vector<std::uint8_t> storable(cells());
  std::atomic<std::int64_t> done = 0;
  for_each_range(cells(), cells_at_once, [&](Range read) {
    const Tile spectra = read_cells(datasets_for(criteria_, map_.layout()), read);
    share_work(devices, read.count, 1024, control, [&](Device& device, Range range) {
      const Items items{{read.first + range.first, range.count}, {}};
      std::ranges::copy(test_.judge(device, part_of(spectra, read.count, range), grid.points(items), control),
                        &storable[items.range.first]);
      control.report(static_cast<double>(done += range.count), static_cast<double>(cells()), "cells");
    });
  });
  return storable;
}

Layout StorageSet::find(const Devices& devices, Control& control) const {
  std::vector<std::uint8_t> storable = judge_cells(devices, control);
  const Mask mask = sorted_mask(axes_, storable);
  const Box box = largest_box(mask, options_.min_share);
  Names inputs;
  std::vector<double> low(axes_.size(), NAN);
  std::vector<double> high = low;
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    inputs.push_back(axes_[a].name);
    if (box.volume > 0)
      std::tie(low[a], high[a]) = std::pair(mask.axes[a][box.low[a]], mask.axes[a][box.high[a]]);
  }

  Layout layout = identity_;
  layout.attributes["device"] = describe(devices);
  layout.attributes["box_search"] = axes_.size() <= 2 && options_.min_share == 1 ? "exact" : "local";
  layout.dimensions = {named_dimension("input", inputs)};
  const std::int64_t storable_cells = std::ranges::count(storable, 1);
  layout.constants.push_back({"storable", inputs, "storable", std::move(storable)});
  layout.constants.insert(
      layout.constants.end(),
      {
          {"storable_cells", {}, "storable cells", std::vector{storable_cells}},
          {"set_volume", {}, "volume of the storage set", std::vector{volume_of(mask)}},
          {"low", {"input"}, "lower corner of the box", low},
          {"high", {"input"}, "upper corner of the box", high},
          {"volume", {}, "volume of the box", std::vector{box.volume}},
          {"box_share",
           {},
           "share of fresh points in the box that are storable",
           std::vector{box.volume > 0
                           ? test_.share_of_box(inputs, low, high, options_.checks, false, devices, control)
                           : NAN}},
      });
  // The paper's panels, so that the figure needs no other file.
  for (const char* name : {"positive_count", "conditional_positive_count", "frozen_positive_count"}) {
    const Field* field = map_.layout().field(name);
    if (field == nullptr) continue;
    std::vector<std::int16_t> counts;
    for_each_range(cells(), cells_at_once, [&](Range range) {
      std::ranges::copy(std::get<std::vector<std::int16_t>>(read_cells({name}, range).at(name)),
                        std::back_inserter(counts));
    });
    Names dimensions = inputs;
    dimensions.insert(dimensions.end(), field->inner.begin(), field->inner.end());
    for (const std::string& inner : field->inner) {
      if (!std::ranges::contains(layout.dimensions, inner, &Dimension::name))
        layout.dimensions.push_back(map_.layout().dimension(inner));
    }
    layout.constants.push_back({name, dimensions, field->description, std::move(counts)});
  }
  add_axes(layout, study_, axes_);
  if (const std::optional<Study> boxed = study_with_box(layout))
    layout.attributes["boxed_study"] = to_toml(*boxed);
  return layout;
}

std::optional<Study> study_with_box(const Layout& set) {
  if (std::isnan(set.constant<double>("low")[0])) return std::nullopt;
  Study study = parse_study(set.text_attribute("study"));
  MemorySpec& memory = study.memory ? *study.memory : study.memory.emplace();
  // The study's own order of inputs stands, since pattern files may go by position.
  std::erase_if(memory.inputs,
                [&](const std::string& name) { return !std::ranges::contains(set.outer, name); });
  if (memory.inputs.empty()) memory.inputs = set.outer;
  memory.lattice = {};
  memory.low = memory.high = {};
  for (const std::string& name : memory.inputs) {
    const auto a = std::ranges::find(set.outer, name) - set.outer.begin();
    memory.low.push_back(set.constant<double>("low")[a]);
    memory.high.push_back(set.constant<double>("high")[a]);
    study.parameters.try_emplace(name, std::midpoint(memory.low.back(), memory.high.back()));
  }
  return study;
}

}  // namespace weightscape
