#pragma once

#include "host/engine/family.hpp"

namespace weightscape {

// The cells of some axes: every combination of their values, the last axis fastest. With run.sobol they are
// that many points of a Sobol sequence instead, and with run.points the rows of its table.
class Grid {
 public:
  // Parameters that are not among the axes take their fixed values.
  Grid(const Study& study, const Names& parameters, std::vector<Axis> axes);

  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  [[nodiscard]] bool is_list() const { return points_ > 0; }
  [[nodiscard]] std::int64_t cells() const;
  void write_point(std::int64_t cell, double* point) const;

  template <class Cells>
  [[nodiscard]] PointSet points(const Cells& cells) const {
    PointSet points{static_cast<std::int64_t>(cells.size()),
                    std::vector<double>(cells.size() * fixed_.size())};
    for (std::int64_t i = 0; i < points.count; ++i)
      write_point(cells[i], points.values.data() + i * fixed_.size());
    return points;
  }

 private:
  // Point i of the sequence is the shift, XOR the direction of each bit in i's Gray code.
  struct SobolAxis {
    std::uint32_t shift;
    std::vector<std::uint32_t> directions;
  };

  [[nodiscard]] double sobol_value(std::size_t axis, std::int64_t cell) const;

  std::vector<Axis> axes_;
  std::vector<double> fixed_;
  std::vector<int> parameter_of_axis_;  // -1 for an axis over something else
  std::int64_t points_ = 0;
  std::vector<SobolAxis> sobol_;
};

}  // namespace weightscape
