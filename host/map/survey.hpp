#pragma once

#include "host/engine/grid.hpp"

namespace weightscape {

// The source of a map's networks: the cells of a grid, the samples of an ensemble in each, and their starts.
class Survey {
 public:
  Survey(const Study& study, std::vector<Axis> axes);

  [[nodiscard]] const Study& study() const { return study_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  // Those that a point holds.
  [[nodiscard]] const Names& parameters() const { return parameters_; }
  [[nodiscard]] std::int64_t samples() const { return study_.ensemble ? study_.ensemble->samples : 1; }

  // An item is one sample of one cell, the samples fastest. Each has the study's own start.
  template <class Items>
  [[nodiscard]] PointSet points(const Items& items) const {
    if (!study_.ensemble) return grid_.points(items);
    std::vector<std::int64_t> cells(items.size());
    std::vector<std::int64_t> numbers(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
      cells[i] = items[i] / samples();
      numbers[i] = items[i] % samples();
    }
    PointSet points = grid_.points(cells);
    points.samples = std::move(numbers);
    return points;
  }
  // Each point once for each of run.starts, with that start written out.
  [[nodiscard]] PointSet with_starts_written(const PointSet& points) const;
  // The same, but a single start is left to the kernels.
  [[nodiscard]] PointSet with_every_start(PointSet points) const {
    return study_.run.starts > 1 ? with_starts_written(points) : std::move(points);
  }

 private:
  Study study_;
  Names parameters_;
  Grid grid_;
  Coefficients starts_;  // start by neuron
};

// Start `number` of run.starts. The first is the study's own.
Affines start_number(const Study& study, int number);

}  // namespace weightscape
