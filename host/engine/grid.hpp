#pragma once

#include "host/engine/family.hpp"

namespace weightscape {

// The source of a map's networks: every combination of the axes' values, the last axis fastest.
class Grid {
 public:
  // Parameters that are not among the axes take their fixed values.
  Grid(const Study& study, const Names& parameters, std::vector<Axis> axes);

  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  [[nodiscard]] std::int64_t cells() const;

  template <class Cells>
  [[nodiscard]] PointSet points(const Cells& cells) const {
    PointSet points{static_cast<std::int64_t>(cells.size()),
                    std::vector<double>(cells.size() * fixed_.size())};
    for (std::int64_t i = 0; i < points.count; ++i)
      write_point(cells[i], points.values.data() + i * fixed_.size());
    return points;
  }

 private:
  void write_point(std::int64_t cell, double* point) const;

  std::vector<Axis> axes_;
  std::vector<double> fixed_;
  std::vector<int> parameter_of_axis_;  // -1 for an axis over something else
};

// The study's axes over parameters of the network.
std::vector<Axis> parameter_axes(const Study& study);

}  // namespace weightscape
