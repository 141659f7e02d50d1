#include "host/map/indicators.hpp"

#include "host/error.hpp"
#include "host/orbit/covariant.hpp"
#include "host/spectrum/regime.hpp"

namespace weightscape {
namespace {

constexpr double most_record_bytes = 2e9;

// It records so many steps beyond the end of the run.
OrbitEngine follower(Study study, const TangentFrame& frame, std::int64_t further_steps) {
  study.run.single = false;
  Family family(study, study.used_parameters(), frame.derived(study));
  study.run.steps += further_steps;
  study.run.escape = 1e300;  // the spectrum tells which cells have diverged
  return {study, std::move(family)};
}

bool is_sound(const Tile& spectra, std::int64_t point) {
  return Status{values_of<std::uint8_t>(spectra, status_field)[point]} == Status::ok;
}

}  // namespace

Indicators::Indicators(const Study& study, bool keeps_states)
    : run_(study.run),
      keeps_states_(keeps_states),
      resolution_(resolution_of(study)),
      gali_frame_{study.network.size, run_.gali.empty() ? 0 : run_.gali.back(), run_.gali},
      covariant_frame_{study.network.size, run_.exponents, {}} {
  if (!run_.gali.empty()) gali_.emplace(follower(study, gali_frame_, 0));
  if (!run_.covariant) return;
  const std::string& place = study.place("run");
  if (!keeps_states && run_.exponents < study.network.size)
    refuse("{}: the stable subspace needs all the exponents. Remove run.exponents or run.covariant.", place);
  if (const double bytes = 8.0 * covariant_frame_.size() * static_cast<double>(run_.steps + run_.transient);
      bytes > most_record_bytes) {
    refuse(
        "{}: run.covariant keeps the tangent vectors of every step, which would take {} for a cell. The "
        "limit is {}: "
        "lower {}.",
        place, readable_bytes(bytes), readable_bytes(most_record_bytes), run_.length_key());
  }
  covariant_.emplace(follower(study, covariant_frame_, run_.transient));
}

void Indicators::describe(Layout& layout) const {
  if (gali_) {
    layout.dimensions.push_back(
        {"order", std::ssize(run_.gali), Type::int64,
         [orders = run_.gali](std::int64_t first, std::int64_t count) {
           return Column(std::vector<std::int64_t>(orders.begin() + first, orders.begin() + first + count));
         }});
    layout.fields.push_back({"log_gali", Type::float64, {"order"}, "ln GALI at the end of the run"});
    layout.fields.push_back({"gali_time",
                             Type::float64,
                             {"order"},
                             text("{} until GALI is below 1e-12", run_.flow ? "time" : "steps")});
  }
  if (covariant_ && covariant_frame_.k == covariant_frame_.n)
    layout.fields.push_back({"least_angle",
                             Type::float64,
                             {},
                             "least angle between the unstable and stable subspaces (radians)"});
  if (covariant_ && keeps_states_)
    layout.fields.push_back(
        {"covariant", Type::float64, {"time", "neuron", "exponent"}, "covariant Lyapunov vector"});
}

void Indicators::add(Tile& tile, Device& device, const PointSet& points, Control& control) const {
  if (gali_) add_gali(tile, device, points, control);
  if (covariant_) add_covariant(tile, device, points, control);
}

void Indicators::add_gali(Tile& tile, Device& device, const PointSet& points, Control& control) const {
  const std::vector<double> last = gali_->last_states(device, points, control);
  std::vector<double> levels;
  std::vector<double> times;
  for (std::int64_t point = 0; point < points.count; ++point) {
    const double* variables = &last[point * gali_frame_.size()];
    for (int index = 0; index < std::ssize(run_.gali); ++index) {
      const double level = is_sound(tile, point) ? variables[gali_frame_.log_gali(index)] : NAN;
      const double steps = variables[gali_frame_.gali_steps(index)];
      const double time = steps < static_cast<double>(run_.steps)
                              ? (steps + 1) * (run_.flow ? run_.flow->sample : 1)
                              : HUGE_VAL;
      levels.push_back(level);
      times.push_back(std::isnan(level) ? NAN : time);
    }
  }
  tile["log_gali"] = std::move(levels);
  tile["gali_time"] = std::move(times);
}

double Indicators::walk_back(std::span<const double> record, int unstable, int stable,
                             std::span<double> states, std::span<double> vectors) const {
  const TangentFrame& frame = covariant_frame_;
  const bool has_angle = unstable > 0 && stable > 0 && frame.k == frame.n;
  if (!has_angle && states.empty()) return NAN;
  CovariantVectors covariant(frame);
  double closest = 0;
  for (std::int64_t t = run_.steps + run_.transient; t-- > 0;) {
    const double* variables = &record[t * frame.size()];
    if (t < run_.steps && has_angle) closest = std::max(covariant.closeness(unstable, stable), closest);
    for (int i = 0; t < run_.steps && !states.empty() && i < frame.n; ++i) {
      const std::int64_t place = t * frame.n + covariant_->family().original(i);
      states[t * frame.n + i] = variables[i];
      for (int j = 0; j < frame.k; ++j) vectors[place * frame.k + j] = covariant.component(variables, i, j);
    }
    covariant.step_back(variables);
  }
  return has_angle && !std::isnan(record.back()) ? std::acos(std::min(closest, 1.0)) : NAN;
}

void Indicators::add_covariant(Tile& tile, Device& device, const PointSet& points, Control& control) const {
  const std::int64_t k = covariant_frame_.k;
  const std::int64_t kept = keeps_states_ ? run_.steps * covariant_frame_.n : 0;
  const std::int64_t length = (run_.steps + run_.transient) * covariant_frame_.size();
  const auto& exponents = values_of<double>(tile, "lyapunov");
  const auto& errors = values_of<double>(tile, "lyapunov_error");
  const auto& positive = values_of<std::int16_t>(tile, "positive_count");
  std::vector<std::int64_t> followed;
  for (std::int64_t point = 0; point < points.count; ++point) {
    if (keeps_states_ || (is_sound(tile, point) && positive[point] > 0)) followed.push_back(point);
  }
  std::vector<double> angles(points.count, NAN);
  std::vector<double> states(points.count * kept);
  std::vector<double> vectors(states.size() * k);
  const auto room = static_cast<std::int64_t>(
      std::max<std::size_t>(device.launch_budget().bytes / 4, 1 << 27) / sizeof(double));
  for_each_range(
      std::ssize(followed), std::clamp<std::int64_t>(room / length, 1, 16 * device.launch_budget().networks),
      [&](Range range) {
        const auto own = std::span(followed).subspan(range.first, range.count);
        const std::vector<double> records = covariant_->states(device, points.select(own), control);
        for (std::int64_t row = 0; const std::int64_t point : own) {
          int stable = 0;
          for (std::int64_t e = point * k; e < (point + 1) * k; ++e)
            stable += resolution_.is_positive(-exponents[e], errors[e]) ? 1 : 0;
          angles[point] = walk_back(std::span(records).subspan(row++ * length, length),
                                    is_sound(tile, point) ? positive[point] : 0, stable,
                                    std::span(states).subspan(point * kept, kept),
                                    std::span(vectors).subspan(point * kept * k, kept * k));
        }
      });
  tile["least_angle"] = std::move(angles);
  if (!keeps_states_) return;
  tile["state"] = std::move(states);
  tile["covariant"] = std::move(vectors);
}

}  // namespace weightscape
