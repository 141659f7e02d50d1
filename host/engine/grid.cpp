#include "host/engine/grid.hpp"

#include <algorithm>
#include <boost/random/sobol.hpp>
#include <cmath>

#include "kernels/random.hpp"

namespace weightscape {

Grid::Grid(const Study& study, const Names& parameters, std::vector<Axis> axes)
    : axes_(std::move(axes)), parameter_of_axis_(axes_.size(), -1) {
  for (const std::string& name : parameters) {
    const auto axis = std::ranges::find(axes_, name, &Axis::name);
    if (axis != axes_.end()) parameter_of_axis_[axis - axes_.begin()] = static_cast<int>(fixed_.size());
    fixed_.push_back(axis == axes_.end() ? study.fixed_value(name) : 0);
  }
  if (axes_.empty()) return;
  points_ = study.run.points();
  if (study.run.sobol == 0) return;
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    const double shift = Random(study.run.seed, Stream::sobol_shift, a).uniform(0).first;
    sobol_.push_back({static_cast<std::uint32_t>(shift * 0x1p32), {}});
  }
  // The Gray code of 2^(b + 1) - 1 is bit b alone. Boost leaves out the first point.
  boost::random::sobol_engine<std::uint32_t, 32> sequence(axes_.size());
  for (std::int64_t power = 1; power < points_; power *= 2) {
    sequence.seed(static_cast<std::uint32_t>(2 * power - 2));
    for (SobolAxis& axis : sobol_) axis.directions.push_back(sequence());
  }
}

double Grid::sobol_value(std::size_t axis, std::int64_t cell) const {
  std::uint32_t bits = sobol_[axis].shift;
  auto gray = static_cast<std::uint64_t>(cell ^ (cell / 2));
  for (std::size_t bit = 0; gray != 0; gray >>= 1U, ++bit)
    bits ^= (gray & 1U) != 0 ? sobol_[axis].directions[bit] : 0;
  return axes_[axis].at_share((bits + 0.5) * 0x1p-32);
}

std::int64_t Grid::cells() const {
  if (is_list()) return points_;
  std::int64_t cells = 1;
  for (const Axis& axis : axes_) cells *= axis.count;
  return cells;
}

void Grid::write_point(std::int64_t cell, double* point) const {
  std::ranges::copy(fixed_, point);
  if (is_list()) {
    for (std::size_t a = 0; a < axes_.size(); ++a)
      point[parameter_of_axis_[a]] = sobol_.empty() ? axes_[a].values[cell] : sobol_value(a, cell);
    return;
  }
  for (std::size_t a = axes_.size(); a-- > 0; cell /= axes_[a].count) {
    if (parameter_of_axis_[a] >= 0) point[parameter_of_axis_[a]] = axes_[a].value(cell % axes_[a].count);
  }
}

}  // namespace weightscape
