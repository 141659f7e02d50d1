#include "host/spectrum/map.hpp"

#include <algorithm>

#include "host/engine/grid.hpp"
#include "host/file/result.hpp"

namespace weightscape {
namespace {

Layout map_layout(const Study& study, const SpectrumEngine& engine) {
  Layout layout;
  layout.attributes = result_attributes("map", study);
  layout.dimensions = {counting_dimension("exponent", engine.whole_width())};
  layout.fields = {
      {"lyapunov", Type::float64, {"exponent"}, "Lyapunov exponent (nats per step)"},
      {"lyapunov_error", Type::float64, {"exponent"}, "standard error of the Lyapunov exponent"},
      {"positive_count", Type::int16, {}, "positive exponents"},
      {"kaplan_yorke", Type::float64, {}, "Kaplan-Yorke dimension"},
      {"ks_entropy", Type::float64, {}, "sum of the positive exponents (nats per step)"},
      {"period", Type::int16, {}, "period (0 if none up to 64)"},
  };
  if (engine.conditional_width() > 0) {
    layout.dimensions.push_back(counting_dimension("conditional_exponent", engine.conditional_width()));
    layout.fields.insert(
        layout.fields.end(),
        {
            {"conditional", Type::float64, {"conditional_exponent"}, "conditional exponent (nats per step)"},
            {"conditional_error",
             Type::float64,
             {"conditional_exponent"},
             "standard error of the conditional exponent"},
            {"conditional_positive_count", Type::int16, {}, "positive conditional exponents"},
        });
  }
  if (!study.run.frozen_drive.empty()) {
    layout.dimensions.push_back(dimension_of("drive_level", study.run.frozen_drive));
    layout.fields.insert(layout.fields.end(), {
                                                  {"frozen",
                                                   Type::float64,
                                                   {"drive_level", "conditional_exponent"},
                                                   "exponent with the drive frozen (nats per step)"},
                                                  {"frozen_positive_count",
                                                   Type::int16,
                                                   {"drive_level"},
                                                   "positive exponents with the drive frozen"},
                                              });
  }
  layout.fields.push_back(
      {status_field, Type::uint8, {}, "status (0 ok, 1 diverged, 2 collapsed, 255 pending)"});
  return layout;
}

void add_frozen(Tile& tile, const SpectrumEngine& engine, const std::vector<double>& levels, Device& device,
                const PointSet& points, Control& control) {
  const std::int64_t width = engine.conditional_width();
  const std::int64_t count = std::ssize(levels);
  std::vector<double> exponents(points.count * count * width);
  std::vector<std::int16_t> positive(points.count * count);
  for (std::int64_t level = 0; level < count; ++level) {
    const SpectrumColumns frozen = engine.compute_frozen(device, points, levels[level], control);
    for (std::int64_t cell = 0; cell < points.count; ++cell) {
      std::copy_n(&frozen.exponents[cell * width], width, &exponents[(cell * count + level) * width]);
      positive[cell * count + level] = frozen.positive_count[cell];
    }
  }
  tile["frozen"] = std::move(exponents);
  tile["frozen_positive_count"] = std::move(positive);
}

Tile to_tile(Spectra spectra) {
  std::vector<std::uint8_t> status(spectra.status.size());
  std::ranges::transform(spectra.status, status.begin(),
                         [](Status value) { return static_cast<std::uint8_t>(value); });
  Tile tile;
  tile["lyapunov"] = std::move(spectra.whole.exponents);
  tile["lyapunov_error"] = std::move(spectra.whole.errors);
  tile["positive_count"] = std::move(spectra.whole.positive_count);
  tile["conditional"] = std::move(spectra.conditional.exponents);
  tile["conditional_error"] = std::move(spectra.conditional.errors);
  tile["conditional_positive_count"] = std::move(spectra.conditional.positive_count);
  tile["kaplan_yorke"] = std::move(spectra.dimension);
  tile["ks_entropy"] = std::move(spectra.entropy);
  tile["period"] = std::move(spectra.period);
  tile[status_field] = std::move(status);
  return tile;
}

Job job_over(const Study& study, const std::vector<Axis>& axes, const Control& control) {
  const auto engine = std::make_shared<const SpectrumEngine>(study);
  const auto grid = std::make_shared<const Grid>(study, engine->family().parameters(), axes);
  const std::vector<double>& levels = study.run.frozen_drive;
  Job job;
  job.layout = map_layout(study, *engine);
  add_axes(job.layout, study, axes);
  note_ignored_axes(study, axes, control);
  job.unit = "cells";
  job.item_cost = engine->cost() + engine->frozen_cost() * static_cast<double>(levels.size());
  job.granule = [engine](const Device& device) { return engine->lanes(device); };
  job.networks_per_item = study.network.size <= small_size ? 1 : std::min(study.network.size, 32);
  job.compute = [engine, grid, levels](Device& device, const Items& cells, Control& running) {
    return map_cells(*engine, levels, device, grid->points(cells), running);
  };
  return job;
}

}  // namespace

Tile map_cells(const SpectrumEngine& engine, const std::vector<double>& frozen_levels, Device& device,
               const PointSet& points, Control& control) {
  Tile tile = to_tile(engine.compute(device, points, control));
  if (!frozen_levels.empty()) add_frozen(tile, engine, frozen_levels, device, points, control);
  return tile;
}

Job map_job(const Study& study, const Control& control) {
  return job_over(study, parameter_axes(study), control);
}

Job spectrum_job(const Study& study, const Control& control) { return job_over(study, {}, control); }

void add_axes(Layout& layout, const Study& study, const std::vector<Axis>& axes) {
  std::vector<Dimension> outer;
  for (const Axis& axis : axes) {
    const bool taken = axis.name == "item" || layout.field(axis.name) != nullptr ||
                       std::ranges::count(layout.dimensions, axis.name, &Dimension::name) > 0 ||
                       std::ranges::count(layout.constants, axis.name, &Constant::name) > 0;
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
    if (std::ranges::count(used, axis.name, &Axis::name) == 0) ignored.push_back(axis.name);
  }
  if (!ignored.empty())
    control.note(text("ignoring the ax{}s {}", ignored.size() == 1 ? "i" : "e", joined(ignored)));
}

}  // namespace weightscape
