#include "host/spectrum/spectra.hpp"

#include <algorithm>

namespace weightscape {
namespace {

constexpr std::int64_t blocks = 32;
// Short enough that sums of binary exponents stay exact in single precision.
constexpr double longest_segment = 4096;
// A job can stop only between segments.
constexpr double operations_per_segment = 1e8;

SpectrumRequest request(int reported, int rank) {
  return {reported, rank, std::min(reported, rank), nullptr, nullptr, nullptr};
}

SpectrumColumns make_columns(const SpectrumRequest& request, std::int64_t cells) {
  const std::vector<double> values(cells * request.reported);
  return {request.reported, values, values, std::vector<std::int16_t>(request.reported == 0 ? 0 : cells)};
}

void reserve_outputs(SpectrumRequest& request, std::int64_t cells, Workspace& workspace) {
  request.exponents = workspace.reserve<double>(cells * request.reported);
  request.errors = workspace.reserve<double>(cells * request.reported);
  request.positive_count = workspace.reserve<std::int16_t>(cells);
}

void fetch(SpectrumColumns& to, std::int64_t first, const SpectrumRequest& request, std::int64_t cells,
           Workspace& workspace) {
  if (to.width == 0) return;
  workspace.get(&to.exponents[first * to.width], request.exponents, cells * to.width);
  workspace.get(&to.errors[first * to.width], request.errors, cells * to.width);
  workspace.get(&to.positive_count[first], request.positive_count, cells);
}

// `from` may be the wider.
void copy_cell(SpectrumColumns& to, std::int64_t cell, const SpectrumColumns& from, std::int64_t row) {
  if (to.width == 0) return;
  std::copy_n(&from.exponents[row * from.width], to.width, &to.exponents[cell * to.width]);
  std::copy_n(&from.errors[row * from.width], to.width, &to.errors[cell * to.width]);
  to.positive_count[cell] = from.positive_count[row];
}

}  // namespace

SpectrumEngine::SpectrumEngine(const Study& study, Family family)
    : family_(std::move(family)), input_(study, family_, study.run.transient + study.run.steps + 1) {
  const Model& model = plan_.model = family_.shape();
  plan_.in_registers = model.size <= small_size;
  plan_.escape = study.run.escape;
  plan_.may_escape = family_.state_bound() >= study.run.escape;
  plan_.whole = request(study.run.exponents, family_.rank(0));
  if (model.drive > 0)
    plan_.conditional =
        request(std::min(study.run.exponents, model.size - model.drive), family_.rank(model.drive));
  plan_.plain = family_.hint() == static_cast<int>(Activation::tanh) && !study.input && !plan_.may_escape &&
                plan_.whole.computed == model.size;
  plan_.schedule = {study.run.transient + 1, study.run.steps, std::min(blocks, study.run.steps), 1};
  const double step_cost = cost() / static_cast<double>(run_end(plan_.schedule));
  plan_.schedule.longest_segment =
      static_cast<std::int64_t>(std::clamp(operations_per_segment / step_cost, 1.0, longest_segment));
}

SpectrumLaunch SpectrumEngine::frozen_plan(double level) const {
  SpectrumLaunch plan = plan_;
  plan.whole = request(0, 0);
  plan.plain = false;
  plan.frozen = true;
  plan.frozen_level = level;
  return plan;
}

double SpectrumEngine::cost_of(const SpectrumLaunch& plan) const {
  const auto tangent_cost = [&](double n, double k) {
    return plan.in_registers ? n * k * (n + 2) : n * k * (n + k + 12);
  };
  const double step = family_.step_cost() + tangent_cost(plan.model.size, plan.whole.computed) +
                      tangent_cost(plan.model.size - plan.model.drive, plan.conditional.computed);
  return step * static_cast<double>(run_end(plan.schedule)) * (plan.model.single ? 0.5 : 1);
}

Spectra SpectrumEngine::compute(Device& device, const PointSet& points, Control& control) const {
  return settle(plan_, device, points, control);
}

SpectrumColumns SpectrumEngine::compute_frozen(Device& device, const PointSet& points, double level,
                                               Control& control) const {
  return settle(frozen_plan(level), device, points, control).conditional;
}

// Runs the fastest kernel, and then a more careful one for each cell that asks for it.
Spectra SpectrumEngine::settle(const SpectrumLaunch& plan, Device& device, const PointSet& points,
                               Control& control) const {
  Spectra spectra = run(plan, device, points, control, true);
  SpectrumLaunch careful = plan;
  careful.in_registers = false;
  for (const Status need : {Status::needs_frame, Status::needs_all_columns}) {
    std::vector<std::int64_t> cells;
    PointSet again;
    for (std::int64_t cell = 0; cell < points.count; ++cell) {
      if (spectra.status[cell] != need) continue;
      cells.push_back(cell);
      again.add(points.row(cell));
    }
    if (cells.empty()) continue;
    if (need == Status::needs_all_columns) {
      for (SpectrumRequest* part : {&careful.whole, &careful.conditional})
        *part = request(std::max(part->reported, part->rank), part->rank);
    }
    const Spectra better = run(careful, device, again, control, false);
    for (std::int64_t row = 0; row < again.count; ++row) {
      const std::int64_t cell = cells[row];
      copy_cell(spectra.whole, cell, better.whole, row);
      copy_cell(spectra.conditional, cell, better.conditional, row);
      spectra.dimension[cell] = better.dimension[row];
      spectra.entropy[cell] = better.entropy[row];
      spectra.period[cell] = better.period[row];
      spectra.status[cell] = better.status[row];
    }
  }
  return spectra;
}

Spectra SpectrumEngine::run(const SpectrumLaunch& plan, Device& device, const PointSet& points,
                            Control& control, bool is_progress) const {
  Spectra spectra{make_columns(plan.whole, points.count),  make_columns(plan.conditional, points.count),
                  std::vector<double>(points.count),       std::vector<double>(points.count),
                  std::vector<std::int16_t>(points.count), std::vector<Status>(points.count)};
  Workspace shared(device);
  SpectrumLaunch launch = plan;
  launch.model = family_.upload(shared);
  const std::int64_t at_once = networks_at_once(launch, device);
  for (std::int64_t first = 0; first < points.count; first += at_once) {
    const std::int64_t cells = std::min(at_once, points.count - first);
    Workspace workspace(device);
    launch.points = {workspace.put(points.row(first).data(), cells * launch.model.parameters), cells};
    reserve_batches(launch, device, workspace);
    reserve_outputs(launch.whole, cells, workspace);
    reserve_outputs(launch.conditional, cells, workspace);
    launch.dimension = workspace.reserve<double>(cells);
    launch.entropy = workspace.reserve<double>(cells);
    launch.period = workspace.reserve<std::int16_t>(cells);
    launch.status = workspace.reserve<Status>(cells);
    advance(launch, device, control, is_progress);
    fetch(spectra.whole, first, launch.whole, cells, workspace);
    fetch(spectra.conditional, first, launch.conditional, cells, workspace);
    workspace.get(&spectra.dimension[first], launch.dimension, cells);
    workspace.get(&spectra.entropy[first], launch.entropy, cells);
    workspace.get(&spectra.period[first], launch.period, cells);
    workspace.get(&spectra.status[first], launch.status, cells);
  }
  return spectra;
}

// Takes the cells through the whole run, in launches short enough to stop between.
void SpectrumEngine::advance(SpectrumLaunch launch, Device& device, Control& control,
                             bool is_progress) const {
  const std::int64_t end = run_end(launch.schedule);
  const double step_cost = cost_of(launch) / static_cast<double>(end);
  const std::int64_t span = input_.steps_per_launch(launch, device, step_cost);
  std::vector<double> input_storage;
  for (launch.from = 0; launch.from < end; launch.from = launch.to) {
    control.check();
    launch.to = launch.from;
    do {
      launch.to = segment_end(launch.schedule, launch.to);
    } while (launch.to < end && launch.to - launch.from < span);
    Workspace workspace(device);
    launch.input = input_.window(launch.from, launch.to, workspace, input_storage);
    device.run(launch);
    if (is_progress)
      control.operations += step_cost * static_cast<double>((launch.to - launch.from) * launch.points.count);
  }
}

std::string_view name_of(Status status) {
  if (status == Status::ok) return "ok";
  if (status == Status::diverged) return "diverged";
  return status == Status::collapsed ? "collapsed" : "pending";
}

}  // namespace weightscape
