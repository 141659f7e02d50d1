#include "host/map/pick.hpp"

#include <cmath>

#include "host/map/continuation.hpp"
#include "host/spelling.hpp"
#include "kernels/system/batch.hpp"

namespace weightscape {
namespace {

class Picks {
 public:
  Picks(api::Picks values, const Study& study) : values_(std::move(values)) {
    Names known;
    for (const Axis& axis : parameter_axes(study)) known.push_back(axis.name);
    if (study.run.points() > 0) known = {"point"};
    if (study.ensemble) known.emplace_back("sample");
    if (study.run.starts > 1) known.emplace_back("start");
    if (!study.run.continuation.empty()) known.emplace_back("direction");
    for (const auto& [name, value] : values_) {
      const std::string place = spelt::entry("at", name, value);
      if (!std::isfinite(value)) refuse("{}: it must be a finite number.", place);
      if (std::ranges::contains(known, name)) continue;
      refuse("{}: the map has no dimension '{}'. {}", place, name,
             known.empty() ? text("Use {} for a parameter.", spelt::option("set")) : suggestion(name, known));
    }
  }

  [[nodiscard]] std::optional<double> value(const std::string& name) const {
    return values_.contains(name) ? std::optional(values_.at(name)) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::int64_t> number(const std::string& name, std::int64_t count) const {
    const std::optional<double> given = value(name);
    if (!given) return std::nullopt;
    if (*given < 0 || *given >= static_cast<double>(count) || *given != std::floor(*given))
      refuse("{}: it counts from 0 to {}.", spelt::entry("at", name, *given), count - 1);
    return static_cast<std::int64_t>(*given);
  }

 private:
  api::Picks values_;
};

std::int64_t nearest_cell(const Axis& axis, double wanted) {
  const std::pair<double, double> ends =
      axis.values.empty() ? std::minmax({axis.from, axis.to})
                          : std::pair(std::ranges::min(axis.values), std::ranges::max(axis.values));
  const double half_cell = (ends.second - ends.first) / static_cast<double>(2 * axis.count);
  if (wanted < ends.first - half_cell || wanted > ends.second + half_cell) {
    refuse("{}: that axis runs from {} to {}. For any other value, use {}.",
           spelt::entry("at", axis.name, wanted), ends.first, ends.second,
           spelt::entry("set", "parameters." + axis.name, wanted));
  }
  return axis.nearest(wanted);
}

void pick_point(Study& study, std::int64_t point) {
  const std::vector<Axis> axes = parameter_axes(study);
  Names names;
  for (const Axis& axis : axes) names.push_back(axis.name);
  const PointSet values = Grid(study, names, axes).points(std::array{point});
  for (std::size_t a = 0; a < names.size(); ++a) study.pin(names[a], values.values[a]);
  study.run.sobol = study.run.listed = 0;
}

void pick_sample(Study& study, std::int64_t sample) {
  const Names parameters = study.used_parameters();
  Affine spread{study.ensemble->spread.constant, {}};
  for (const auto& [name, coefficient] : study.ensemble->spread.terms) {
    if (study.axis(name) == nullptr) spread.constant += coefficient * study.fixed_value(name);
    if (study.axis(name) != nullptr) spread.terms[name] = coefficient;
  }
  for (int place = 0; place < std::ssize(study.network.weights); ++place) {
    if (!is_drawn(study, place)) continue;
    const double deviation = unit_deviation(study.run.seed, sample, place, study.network.size);
    Affine& weight = study.network.weights[place];
    if (study.ensemble->spread.rest) {
      weight = parse_affine(text("{} + {}*({})", to_text(weight), deviation, to_text(study.ensemble->spread)),
                            parameters);
      continue;
    }
    weight.constant += spread.constant * deviation;
    for (const auto& [name, coefficient] : spread.terms) weight.terms[name] += coefficient * deviation;
  }
  study.ensemble.reset();
}

// The start of a cell on the one axis that is left.
void pick_continued_start(Study& study, std::int64_t cell, double direction, const DeviceRequest& request,
                          Control& control) {
  if (parameter_axes(study).size() > 1)
    refuse("{}: a start on the axis '{}' depends on the other axes. Give their values too.",
           spelt::option("at"), study.run.continuation);
  if (std::abs(direction) != 1)
    refuse("{}: it is 1 for up, or -1 for down.", spelt::entry("at", "direction", direction));
  const Survey survey(study, parameter_axes(study));
  const Devices devices = open_devices({request.device, 1}, {}, control);
  const PointSet points = continued_points(survey, OrbitEngine(study), {cell}, *devices[0], control);
  const PointSet chosen = points.part(direction > 0 ? 0 : 1, 1);
  study.network.start.clear();
  for (const double value : chosen.starts) study.network.start.push_back({value, {}});
}

}  // namespace

Study pick(Study study, const api::Picks& picks, const DeviceRequest& request, Control& control) {
  const Picks given(picks, study);
  if (study.run.points() > 0) {
    if (const auto point = given.number("point", study.run.points())) pick_point(study, *point);
  }
  if (given.value("direction") && !study.run.continuation.empty() && !given.value(study.run.continuation))
    refuse("{}: a direction needs a value of '{}' too.", spelt::option("at"), study.run.continuation);
  for (const Axis& axis : parameter_axes(study)) {
    const std::optional<double> wanted = given.value(axis.name);
    if (!wanted) continue;
    const std::int64_t cell = nearest_cell(axis, *wanted);
    if (axis.name == study.run.continuation)
      pick_continued_start(study, cell, given.value("direction").value_or(1), request, control);
    study.pin(axis.name, axis.value(cell));
  }
  if (study.run.starts > 1) {
    if (const auto start = given.number("start", study.run.starts)) {
      study.network.start = start_number(study, static_cast<int>(*start));
      study.run.starts = 1;
    }
  }
  if (study.ensemble) {
    if (const auto sample = given.number("sample", study.ensemble->samples)) pick_sample(study, *sample);
  }
  return study;
}

}  // namespace weightscape
