#include "host/map/survey.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/random.hpp"
#include "kernels/system/batch.hpp"

namespace weightscape {

Survey::Survey(const Study& study, std::vector<Axis> axes)
    : study_(study), parameters_(study.used_parameters()), grid_(study, parameters_, std::move(axes)) {
  for (int number = 0; number < study.run.starts; ++number) {
    for (const Affine& entry : start_number(study, number)) {
      starts_.push_back({entry.constant, {}});
      for (const auto& [name, coefficient] : entry.terms)
        starts_.back().terms.push_back(
            {static_cast<int>(std::ranges::find(parameters_, name) - parameters_.begin()), coefficient});
    }
  }
}

PointSet Survey::with_starts_written(const PointSet& points) const {
  std::vector<std::int64_t> rows;
  for (std::int64_t row = 0; row < points.count; ++row) rows.insert(rows.end(), study_.run.starts, row);
  PointSet all = points.select(rows);
  for (std::int64_t row = 0; row < points.count; ++row) {
    for (const Formula& entry : starts_)
      all.starts.push_back(affine_value(entry.constant, entry.terms.data(),
                                        static_cast<int>(entry.terms.size()), points.row(row).data()));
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
