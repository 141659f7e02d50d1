#include "host/spectrum/spectra.hpp"

#include <algorithm>
#include <cmath>

namespace weightscape {
namespace {

// Short enough that sums of binary exponents stay exact in single precision.
constexpr double longest_segment = 4096;
// A job can stop only between segments.
constexpr double operations_per_segment = 1e8;

SpectrumRequest request(int reported, int rank) {
  return {reported, rank, std::min(reported, rank), nullptr, nullptr, nullptr, nullptr};
}

// `blocks` is 0 unless the growth is kept.
SpectrumColumns make_columns(const SpectrumRequest& request, std::int64_t cells, std::int64_t blocks) {
  const std::vector<double> values(cells * request.reported);
  return {request.reported, values, values, std::vector<std::int16_t>(request.reported == 0 ? 0 : cells),
          std::vector(values.size() * blocks, -HUGE_VAL)};
}

// Each of a launch's outputs is one of the results' arrays, of which it fills some rows.
class Outputs {
 public:
  Outputs(Workspace& workspace, std::int64_t cells, Range rows)
      : workspace_(workspace), cells_(cells), rows_(rows) {}

  template <class T>
  T* add(std::vector<T>& all, bool filled = false) {
    if (all.empty()) return nullptr;
    const std::int64_t width = std::ssize(all) / cells_;
    T* part = &all[rows_.first * width];
    const std::int64_t count = rows_.count * width;
    T* array = filled ? workspace_.put_copy(part, count) : workspace_.reserve<T>(count);
    fetches_.emplace_back([=, this] { workspace_.get(part, array, count); });
    return array;
  }

  void add(SpectrumRequest& request, SpectrumColumns& columns) {
    request.exponents = add(columns.exponents);
    request.errors = add(columns.errors);
    request.positive_count = add(columns.positive_count);
    request.growth = add(columns.growth, true);
  }

  void fetch() const {
    for (const auto& one : fetches_) one();
  }

 private:
  Workspace& workspace_;
  std::int64_t cells_;
  Range rows_;
  std::vector<std::function<void()>> fetches_;
};

}  // namespace

void Spectra::replace(const std::vector<std::int64_t>& cells, const Spectra& rows) {
  const auto copy = [&](auto& to, const auto& from) {
    const std::size_t width = to.size() / status.size();
    for (std::size_t row = 0; width > 0 && row < cells.size(); ++row)
      std::copy_n(&from[row * (from.size() / cells.size())], width, &to[cells[row] * width]);
  };
  for (const auto part : {&Spectra::whole, &Spectra::conditional}) {
    copy((this->*part).exponents, (rows.*part).exponents);
    copy((this->*part).errors, (rows.*part).errors);
    copy((this->*part).positive_count, (rows.*part).positive_count);
    copy((this->*part).growth, (rows.*part).growth);
  }
  copy(dimension, rows.dimension);
  copy(entropy, rows.entropy);
  copy(period, rows.period);
  copy(status, rows.status);
  copy(last_state, rows.last_state);
}

SpectrumEngine::SpectrumEngine(const Study& study, Family family)
    : family_(std::move(family)), input_(study, family_, study.run.transient + study.run.steps + 1) {
  const Model& model = plan_.model = family_.shape();
  plan_.in_registers = model.size <= small_size;
  plan_.quick = true;
  plan_.escape = study.run.escape;
  plan_.may_escape = family_.state_bound() >= study.run.escape;
  plan_.whole = request(study.run.exponents, family_.rank(0));
  if (model.drive > 0)
    plan_.conditional =
        request(std::min(study.run.exponents, model.size - model.drive), family_.rank(model.drive));
  plan_.plain = family_.hint() == static_cast<int>(Activation::tanh) && !study.input && !plan_.may_escape &&
                plan_.whole.computed == model.size;
  plan_.schedule = {study.run.transient + 1, study.run.steps, 1, 1};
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

Spectra SpectrumEngine::compute(Device& device, const PointSet& points, Control& control,
                                const Stretch& stretch) const {
  return settle(plan_, device, points, control, stretch);
}

SpectrumColumns SpectrumEngine::compute_frozen(Device& device, const PointSet& points, double level,
                                               Control& control) const {
  return settle(frozen_plan(level), device, points, control, {.steps = plan_.schedule.steps}).conditional;
}

// Runs the fastest kernel, and then a more careful one for each cell that asks for it.
Spectra SpectrumEngine::settle(SpectrumLaunch plan, Device& device, const PointSet& points, Control& control,
                               Stretch stretch) const {
  plan.schedule.steps = stretch.steps;
  plan.schedule.blocks = std::min(stretch.blocks, stretch.steps);
  Spectra spectra = run(plan, device, points, control, stretch);
  plan.in_registers = plan.quick = plan.plain = stretch.is_progress = false;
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
      for (SpectrumRequest* part : {&plan.whole, &plan.conditional})
        *part = request(std::max(part->reported, part->rank), part->rank);
    }
    spectra.replace(cells, run(plan, device, again, control, stretch));
  }
  return spectra;
}

Spectra SpectrumEngine::run(SpectrumLaunch launch, Device& device, const PointSet& points, Control& control,
                            const Stretch& stretch) const {
  const std::int64_t cells = points.count;
  launch.lone = cells <= (launch.model.size >= 32 ? 2 : 1) && launch.model.size > 12;
  const std::int64_t blocks = stretch.keep_growth ? launch.schedule.blocks : 0;
  Spectra spectra{make_columns(launch.whole, cells, blocks),
                  make_columns(launch.conditional, cells, blocks),
                  std::vector<double>(cells),
                  std::vector<double>(cells),
                  std::vector<std::int16_t>(cells),
                  std::vector<Status>(cells),
                  std::vector<double>(stretch.keep_state ? cells * family_.size() : 0)};
  each_launch(launch, family_, device, points, [&](Workspace& workspace, Range rows) {
    Outputs outputs(workspace, cells, rows);
    outputs.add(launch.whole, spectra.whole);
    outputs.add(launch.conditional, spectra.conditional);
    launch.dimension = outputs.add(spectra.dimension);
    launch.entropy = outputs.add(spectra.entropy);
    launch.period = outputs.add(spectra.period);
    launch.status = outputs.add(spectra.status);
    launch.last_state = outputs.add(spectra.last_state);
    advance(launch, device, control, stretch);
    outputs.fetch();
  });
  family_.restore_order(spectra.last_state);
  return spectra;
}

// Takes the cells through the whole run, in launches short enough to stop between.
void SpectrumEngine::advance(SpectrumLaunch launch, Device& device, Control& control,
                             const Stretch& stretch) const {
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
    launch.input = input_.window(stretch.first_input + launch.from, stretch.first_input + launch.to,
                                 workspace, input_storage);
    device.run(launch);
    if (stretch.is_progress)
      control.operations += step_cost * static_cast<double>((launch.to - launch.from) * launch.points.count);
  }
}

std::string_view name_of(Status status) {
  if (status == Status::ok) return "ok";
  if (status == Status::diverged) return "diverged";
  return status == Status::collapsed ? "collapsed" : "pending";
}

}  // namespace weightscape
