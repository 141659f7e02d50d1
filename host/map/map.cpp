#include "host/map/map.hpp"

#include <algorithm>

#include "host/file/result.hpp"
#include "host/map/cells.hpp"
#include "host/map/coexistence.hpp"
#include "host/map/continuation.hpp"
#include "host/map/earlier_map.hpp"
#include "host/map/history.hpp"
#include "host/map/indicators.hpp"
#include "host/map/refinement.hpp"
#include "host/orbit/peaks.hpp"
#include "host/spelling.hpp"

namespace weightscape {
namespace {

// Enough that those which need the same length of run fill their lanes.
constexpr std::int64_t cells_to_a_target = 1024;
// Enough that those of a flow which take as many steps share their batches.
constexpr double flow_cells_together = 512;
constexpr std::int64_t peaks_a_cell = 256;
constexpr std::int64_t default_states = 1000;
constexpr double most_unasked_bytes = 2e9;

// All that a job over a survey computes. An item has one run for each start or direction, or just one.
class Mapper {
 public:
  Mapper(const Study& study, std::vector<Axis> axes, bool keeps_states)
      : survey_(study, std::move(axes)), keeps_states_(keeps_states) {
    if (keeps_states || is_continued() || run_.starts > 1 || maps_starts(survey_)) orbits_.emplace(study);
    if (keeps_states && run_.flow)
      peaked_.emplace(study, survey_.grid().axes().empty() ? most_steps : peaks_a_cell);
  }

  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] const SpectrumEngine& spectra() const { return cells_.spectra(); }
  [[nodiscard]] std::int64_t runs() const { return is_continued() ? directions : run_.starts; }
  [[nodiscard]] std::int64_t line() const { return is_continued() ? survey_.grid().axes().back().count : 1; }
  [[nodiscard]] double cost() const {
    const int passes = (keeps_states_ ? 1 : 0) + (is_continued() ? 1 : 0) + (tells_attractors() ? 1 : 0);
    return static_cast<double>(runs()) *
           (cells_.cost() + indicators_.cost() + (orbits_ ? passes * orbits_->cost() : 0));
  }

  Layout prepare(const std::string& kind, Control& control) {
    Layout layout;
    layout.attributes = result_attributes(kind, survey_.study());
    cells_.describe(layout);
    if (const NetworkSpec& network = survey_.study().network; keeps_states_ || tells_attractors()) {
      layout.dimensions.push_back(network.equations ? named_dimension("neuron", network.equations->variables)
                                                    : counting_dimension("neuron", network.size));
    }
    if (keeps_states_) {
      layout.dimensions.push_back(time_dimension());
      layout.fields.push_back({"state", Type::float64, {"time", "neuron"}, "state"});
    }
    indicators_.describe(layout);
    if (peaked_) {
      layout.dimensions.push_back(counting_dimension("peak", peaked_->most_peaks()));
      layout.fields.push_back({"peaks", Type::float64, {"peak"}, "maximum of the observed variable"});
    }
    if (tells_attractors()) layout.fields.push_back({"mean_state", Type::float64, {"neuron"}, "mean state"});
    if (run_.starts == 1 && !is_continued() && !keeps_states_ && maps_starts_alone(survey_)) {
      basins_ = find_attractors(survey_, cells_, *orbits_, control);
      describe_basins(layout, *basins_);
    }
    if (run_.starts > 1) describe_starts(layout, run_.starts);
    if (is_continued()) describe_runs(layout, dimension_of("direction", {1, -1}));
    if (shares_chaos())
      layout.fields.push_back({"chaotic_share", Type::float64, {}, "share that is chaotic"});
    describe_items(layout);
    return layout;
  }

  Tile compute(Device& device, const std::vector<std::int64_t>& items, Control& control) const {
    const PointSet points = is_continued() ? continued_points(survey_, *orbits_, items, device, control)
                                           : survey_.with_every_start(survey_.points(items));
    Tile tile = cells_.compute(device, points, control);
    if (peaked_) {
      PeakedOrbits::Found found = peaked_->follow(device, points, control);
      tile["state"] = std::move(found.states);
      tile["peaks"] = std::move(found.peaks);
    } else if (keeps_states_ && !run_.covariant) {
      tile["state"] = orbits_->states(device, points, control);
    }
    indicators_.add(tile, device, points, control);
    if (tells_attractors())
      add_attractors(tile, fates_of(tile, points, *orbits_, device, control), run_.starts, basins_);
    if (shares_chaos()) add_chaotic_share(tile, runs());
    if (runs() > 1) fold_statuses(tile, runs());
    return tile;
  }

  // Where they are datasets and no dimensions.
  void add_axis_values(Tile& tile, const std::vector<std::int64_t>& items) const {
    if (!survey_.grid().is_list()) return;
    const PointSet points = survey_.points(items);
    for (const Axis& axis : survey_.grid().axes()) {
      const auto column = std::ranges::find(survey_.parameters(), axis.name) - survey_.parameters().begin();
      std::vector<double> values;
      for (std::int64_t row = 0; row < points.count; ++row) values.push_back(points.row(row)[column]);
      tile[axis.name] = std::move(values);
    }
  }

 private:
  [[nodiscard]] bool is_continued() const {
    return !run_.continuation.empty() && !survey_.grid().axes().empty();
  }
  [[nodiscard]] bool tells_attractors() const {
    return is_continued() || run_.starts > 1 || maps_starts(survey_);
  }
  [[nodiscard]] bool shares_chaos() const {
    return run_.starts > 1 || survey_.study().ensemble || survey_.grid().is_list();
  }

  [[nodiscard]] Dimension time_dimension() const {
    if (!run_.flow) return counting_dimension("time", run_.steps, run_.transient);
    return dimension_of("time", run_.steps,
                        [first = run_.transient, sample = run_.flow->sample](std::int64_t k) {
                          return static_cast<double>(first + k) * sample;
                        });
  }

  void describe_items(Layout& layout) const {
    const Study& study = survey_.study();
    const Grid& grid = survey_.grid();
    if (static_cast<double>(grid.cells()) * static_cast<double>(survey_.samples()) >
        static_cast<double>(most_cells))
      refuse("{}: the samples of all cells are more than the limit of 2^40.", study.place("ensemble"));
    if (study.ensemble) layout.dimensions.push_back(counting_dimension("sample", survey_.samples()));
    if (grid.is_list()) layout.dimensions.push_back(counting_dimension("point", grid.cells()));
    add_axes(layout, study, grid.axes());
    if (grid.is_list()) {  // the axes turn from dimensions into fields
      for (const std::string& name : layout.outer) layout.fields.push_back({name, Type::float64, {}, name});
      layout.dimensions.erase(layout.dimensions.begin(),
                              layout.dimensions.begin() + std::ssize(layout.outer));
      layout.outer = {"point"};
    }
    if (study.ensemble) layout.outer.emplace_back("sample");
  }

  Survey survey_;
  const RunSpec& run_ = survey_.study().run;
  CellEngine cells_{survey_.study()};
  bool keeps_states_;
  Indicators indicators_{survey_.study(), keeps_states_};
  std::optional<OrbitEngine> orbits_;
  std::optional<PeakedOrbits> peaked_;
  std::optional<Attractors> basins_;
};

// The fields that a cell must come with.
Layout needed_of(Layout layout, const Survey& survey, Names datasets) {
  for (const std::string& name : Refinement::compared) {
    if (survey.study().run.refine > 0 && !datasets.empty() && layout.field(name) != nullptr)
      datasets.push_back(name);
  }
  layout.keep_only(datasets);
  std::erase_if(layout.fields, [&](const Field& field) {
    return std::ranges::contains(survey.grid().axes(), field.name, &Axis::name);
  });
  return layout;
}

void set_computation(Job& job, const std::shared_ptr<Mapper>& mapper, const Reuse& reuse,
                     const Control& control) {
  const Survey& survey = mapper->survey();
  const Layout needed = needed_of(job.layout, survey, reuse.datasets);
  CellSource source = std::bind_front(&Mapper::compute, mapper);
  if (reuse.from && reuse.from->serves(survey, needed, control)) {
    source = [mapper, needed, from = reuse.from](Device& device, const std::vector<std::int64_t>& items,
                                                 Control& running) {
      return from->complete(mapper->survey(), needed, items, [&](const std::vector<std::int64_t>& rest) {
        return mapper->compute(device, rest, running);
      });
    };
  }
  const int halvings = survey.study().run.refine;
  if (halvings > 0 && !survey.grid().axes().empty()) {
    job.sequential = true;
    job.networks_per_item *=
        std::max<std::int64_t>(1, survey.grid().cells() / 64);  // about those of one halving
    job.compute_in_turn = std::bind_front(
        &Refinement::cells, std::make_shared<Refinement>(needed, halvings, job.item_cost, source));
    job.least_items = INT32_MAX;
    for (Field& field : job.layout.fields) {
      if (field.name == status_field || field.name == run_status_field) field.description += "; 3 is skipped";
    }
    return;
  }
  job.compute = [mapper, source](Device& device, const Items& items, Control& running) {
    std::vector<std::int64_t> numbers(items.size());
    for (std::int64_t i = 0; i < items.range.count; ++i) numbers[i] = items[i];
    Tile tile = source(device, numbers, running);
    mapper->add_axis_values(tile, numbers);
    return tile;
  };
}

Job job_over(const std::shared_ptr<Mapper>& mapper, const std::string& kind, const Reuse& reuse,
             Control& control) {
  const Survey& survey = mapper->survey();
  const Study& study = survey.study();
  Job job;
  job.layout = mapper->prepare(kind, control);
  note_ignored_axes(study, survey.grid().axes(), control);
  job.unit = study.ensemble ? "samples" : "cells";
  job.item_cost = mapper->cost();
  job.single = study.run.single;
  job.line = mapper->line();
  job.granule = [mapper](const Device& device) {
    const std::int64_t lanes = mapper->spectra().lanes(device);
    return mapper->line() * (lanes / std::gcd(lanes, mapper->runs()));
  };
  job.networks_per_item =
      mapper->runs() * (study.run.flow ? 1 : team_for(study.network.size, study.run.single));
  job.scratch_bytes =
      static_cast<double>(mapper->runs() * (std::ssize(survey.parameters()) + study.network.size)) *
      sizeof(double);
  if (study.run.flow) {
    job.scratch_bytes += 8.0 * static_cast<double>(mapper->runs()) *
                         (2 * mapper->spectra().family().size() + 40 * mapper->spectra().whole_width() +
                          40 * mapper->spectra().conditional_width());
    job.least_items = static_cast<std::int64_t>(std::clamp(3e10 / job.item_cost, 1.0, flow_cells_together));
  }
  if (study.run.target_error > 0) job.least_items = (cells_to_a_target + mapper->runs() - 1) / mapper->runs();
  set_computation(job, mapper, reuse, control);
  return job;
}

}  // namespace

Job map_job(const Study& study, Control& control, const Reuse& reuse) {
  return job_over(std::make_shared<Mapper>(study, parameter_axes(study), false), "map", reuse, control);
}

Job spectrum_job(const Study& study, Control& control, std::optional<std::int64_t> window) {
  const auto mapper = std::make_shared<Mapper>(study, std::vector<Axis>(), false);
  Job job = job_over(mapper, "spectrum", {}, control);
  if (window) add_history(job, mapper->survey(), mapper->spectra(), *window);
  return job;
}

Job orbit_job(Study study, Control& control, const Reuse& reuse) {
  const std::vector<Axis> axes = parameter_axes(study);
  if (!axes.empty() && !study.run.flow && study.steps_given == Given::by_default)
    study.run.steps = default_states;
  study.run.frozen_drive.clear();
  study.run.refine = 0;  // a skipped cell would have no orbit
  study.receiver.reset();
  Job job = job_over(std::make_shared<Mapper>(study, axes, true), "orbit", reuse, control);
  if (job.layout.outer.size() > (study.run.flow ? 0 : 1) && job.layout.file_bytes() > most_unasked_bytes &&
      study.steps_given != Given::by_setting) {
    refuse(
        "{}: the orbits of all its cells would take {}. Choose some with {}, or say how many states to keep "
        "with {}.",
        study.origin, readable_bytes(job.layout.file_bytes()),
        spelt::entry("at", job.layout.outer.back(), "VALUE"),
        spelt::entry("set", study.run.length_key(), "N"));
  }
  return job;
}

void add_axes(Layout& layout, const Study& study, const std::vector<Axis>& axes) {
  std::vector<Dimension> outer;
  for (const Axis& axis : axes) {
    const bool taken = axis.name == "item" || layout.field(axis.name) != nullptr ||
                       std::ranges::contains(layout.dimensions, axis.name, &Dimension::name) ||
                       std::ranges::contains(layout.constants, axis.name, &Constant::name);
    if (taken)
      refuse("{}: '{}' names a dataset of the result, so it cannot name an axis. Rename it.",
             study.place("axis." + axis.name), axis.name);
    outer.push_back(dimension_of(axis));
    layout.outer.push_back(axis.name);
  }
  layout.dimensions.insert(layout.dimensions.begin(), outer.begin(), outer.end());
}

void note_ignored_axes(const Study& study, const std::vector<Axis>& used, const Control& control) {
  Names ignored;
  for (const Axis& axis : study.axes) {
    if (!std::ranges::contains(used, axis.name, &Axis::name)) ignored.push_back(axis.name);
  }
  if (!ignored.empty())
    control.note(text("ignoring the ax{}s {}", ignored.size() == 1 ? "i" : "e", joined(ignored)));
}

}  // namespace weightscape
