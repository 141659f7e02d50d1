#include "host/engine/grid.hpp"

#include <algorithm>

namespace weightscape {

Grid::Grid(const Study& study, const Names& parameters, std::vector<Axis> axes)
    : axes_(std::move(axes)), parameter_of_axis_(axes_.size(), -1) {
  for (const std::string& name : parameters) {
    const auto axis = std::ranges::find(axes_, name, &Axis::name);
    if (axis != axes_.end()) parameter_of_axis_[axis - axes_.begin()] = static_cast<int>(fixed_.size());
    fixed_.push_back(axis == axes_.end() ? study.fixed_value(name) : 0);
  }
}

std::int64_t Grid::cells() const {
  std::int64_t cells = 1;
  for (const Axis& axis : axes_) cells *= axis.count;
  return cells;
}

void Grid::write_point(std::int64_t cell, double* point) const {
  std::ranges::copy(fixed_, point);
  for (std::size_t a = axes_.size(); a-- > 0; cell /= axes_[a].count) {
    if (parameter_of_axis_[a] >= 0) point[parameter_of_axis_[a]] = axes_[a].value(cell % axes_[a].count);
  }
}

std::vector<Axis> parameter_axes(const Study& study) {
  std::vector<Axis> axes = study.axes;
  std::erase_if(axes, [](const Axis& axis) { return axis.sweeps_memory(); });
  return axes;
}

}  // namespace weightscape
