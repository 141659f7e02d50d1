#pragma once

#include "host/engine/grid.hpp"

namespace weightscape {

// The source of a map's networks: the cells of a grid, the samples of an ensemble in each, and their starts.
// What differs between samples or starts reaches the kernels as further parameters. So a point holds the
// start, if that varies; then each drawn weight's deviation; and then the study's own parameters.
class Survey {
 public:
  Survey(const Study& study, std::vector<Axis> axes);

  [[nodiscard]] const Study& study() const { return study_; }
  [[nodiscard]] const Grid& grid() const { return grid_; }
  // The study with those further parameters, and the names of all that a point holds.
  [[nodiscard]] const Study& open_study() const { return open_; }
  [[nodiscard]] const Names& parameters() const { return parameters_; }
  [[nodiscard]] std::int64_t samples() const { return study_.ensemble ? study_.ensemble->samples : 1; }

  // An item is one sample of one cell, the samples fastest. Each has the study's own start.
  template <class Items>
  [[nodiscard]] PointSet points(const Items& items) const {
    PointSet points{static_cast<std::int64_t>(items.size()),
                    std::vector<double>(items.size() * parameters_.size())};
    for (std::int64_t i = 0; i < points.count; ++i)
      write_point(items[i], points.values.data() + i * parameters_.size());
    return points;
  }
  // The same for values of the study's own parameters, in the first sample.
  [[nodiscard]] PointSet points_at(const PointSet& own) const;
  // Each point once for each of run.starts.
  [[nodiscard]] PointSet with_every_start(PointSet points) const;

  // The study's own parameters in a point.
  [[nodiscard]] std::span<const double> own_part(std::span<const double> point) const {
    return point.subspan(hidden_);
  }
  // Only if starts vary.
  [[nodiscard]] std::span<double> start_in(PointSet& points, std::int64_t row) const {
    return std::span(points.values).subspan(row * parameters_.size(), starts_.size());
  }

 private:
  // An Affine whose parameters go by position.
  struct Formula {
    double constant = 0;
    std::vector<Term> terms;
  };

  [[nodiscard]] Formula formula_of(const Affine& number) const;
  [[nodiscard]] static double value_of(const Formula& formula, const double* point);
  void write_point(std::int64_t item, double* point) const;
  void write_hidden(std::int64_t sample, double* point) const;

  Study study_, open_;
  Names parameters_;
  Grid grid_;
  std::size_t hidden_ = 0;
  std::vector<std::vector<Formula>> further_starts_;
  std::vector<Formula> starts_;
  std::vector<int> drawn_weights_;
  Formula spread_;
};

// Start `number` of run.starts. The first is the study's own.
Affines start_number(const Study& study, int number);

// The weights that an ensemble draws, by their place in network.weights.
std::vector<int> drawn_weights(const Study& study);
// A weight's deviation in a sample, for a spread of 1.
double unit_deviation(const Study& study, std::int64_t sample, int weight);

}  // namespace weightscape
