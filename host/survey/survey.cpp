#include "host/survey/survey.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/model/batch.hpp"
#include "kernels/random.hpp"

namespace weightscape {

// The further parameters' names sort before any of the study's, so their terms are added first. A sample or a
// start that is written out as a study has them in its constants, and so gives the same bits.
Survey::Survey(const Study& study, std::vector<Axis> axes)
    : study_(study),
      open_(study),
      grid_(study, study.used_parameters(), std::move(axes)),
      drawn_weights_(drawn_weights(study)) {
  const RunSpec& run = study.run;
  const bool starts_vary = run.starts > 1 || run.target_error > 0 || !run.continuation.empty();
  if (starts_vary) open_.network.start.clear();
  for (int i = 0; starts_vary && i < study.network.size; ++i) {
    parameters_.push_back(text("#start {}", i));
    open_.network.start.push_back({0, {{parameters_.back(), 1}}});
  }
  for (const int weight : drawn_weights_) {
    parameters_.push_back(text("#weight {}", weight));
    open_.network.weights[weight].terms[parameters_.back()] = 1;
  }
  hidden_ = parameters_.size();
  std::ranges::copy(study.used_parameters(), std::back_inserter(parameters_));
  for (int number = 0; starts_vary && number < run.starts; ++number) {
    std::vector<Formula>& start = number == 0 ? starts_ : further_starts_.emplace_back();
    for (const Affine& entry : start_number(study, number)) start.push_back(formula_of(entry));
  }
  if (study.ensemble) spread_ = formula_of(study.ensemble->spread);
}

Survey::Formula Survey::formula_of(const Affine& number) const {
  Formula formula{number.constant, {}};
  for (const auto& [name, coefficient] : number.terms)
    formula.terms.push_back(
        {static_cast<int>(std::ranges::find(parameters_, name) - parameters_.begin()), coefficient});
  return formula;
}

double Survey::value_of(const Formula& formula, const double* point) {
  return affine_value(formula.constant, formula.terms.data(), static_cast<int>(formula.terms.size()), point);
}

void Survey::write_point(std::int64_t item, double* point) const {
  grid_.write_point(study_.ensemble ? item / samples() : item, point + hidden_);
  if (hidden_ > 0) write_hidden(item % samples(), point);
}

void Survey::write_hidden(std::int64_t sample, double* point) const {
  double* next = point;
  for (const Formula& entry : starts_) *next++ = value_of(entry, point);
  const double spread = value_of(spread_, point);
  for (const int weight : drawn_weights_) *next++ = spread * unit_deviation(study_, sample, weight);
}

PointSet Survey::points_at(const PointSet& own) const {
  PointSet points{own.count, std::vector<double>(own.count * parameters_.size())};
  for (std::int64_t row = 0; row < own.count; ++row) {
    double* point = points.values.data() + row * parameters_.size();
    std::ranges::copy(own.row(row), point + hidden_);
    write_hidden(0, point);
  }
  return points;
}

PointSet Survey::with_every_start(PointSet points) const {
  if (further_starts_.empty()) return points;
  PointSet all;
  for (std::int64_t row = 0; row < points.count; ++row) {
    all.add(points.row(row));
    for (const std::vector<Formula>& start : further_starts_) {
      all.add(points.row(row));
      std::ranges::transform(start, start_in(all, all.count - 1).begin(),
                             [&](const Formula& entry) { return value_of(entry, points.row(row).data()); });
    }
  }
  return all;
}

Affines start_number(const Study& study, int number) {
  if (number == 0) return start_of(study);
  Affines start = study.network.start;
  start.resize(study.network.size);
  const Random random(study.run.seed, Stream::further_starts, number);
  for (int i = 0; i < study.network.size; ++i)
    start[i].constant += study.run.start_spread * (2 * random.uniform(i).first - 1);
  return start;
}

std::vector<int> drawn_weights(const Study& study) {
  std::vector<int> weights;
  for (int weight = 0; study.ensemble && weight < std::ssize(study.network.weights); ++weight) {
    if (!study.ensemble->wired_only || !study.network.weights[weight].is(0)) weights.push_back(weight);
  }
  return weights;
}

double unit_deviation(const Study& study, std::int64_t sample, int weight) {
  return Random(study.run.seed, Stream::ensemble, sample).normal(weight).first /
         std::sqrt(study.network.size);
}

}  // namespace weightscape
