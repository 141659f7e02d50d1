#include "host/map/survey.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/random.hpp"

namespace weightscape {

Survey::Survey(const Study& study, std::vector<Axis> axes)
    : study_(study),
      parameters_(study.used_parameters()),
      grid_(study, parameters_, std::move(axes)),
      starts_(parameters_) {
  for (int number = 0; number < study.run.starts; ++number) {
    for (const Affine& entry : start_number(study, number)) starts_.add(study, entry);
  }
}

PointSet Survey::with_starts_written(const PointSet& points) const {
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < points.count; ++row) rows.insert(rows.end(), study_.run.starts, row);
  PointSet all = points.select(rows);
  const std::vector<double> columns = starts_.with_formulas(points.values, points.count);
  for (std::int64_t row = 0; row < points.count; ++row) {
    for (int slot = 0; slot < starts_.size(); ++slot)
      all.starts.push_back(starts_.value(slot, columns.data() + row * starts_.columns()));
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

}  // namespace weightscape
