#pragma once

#include "host/map/survey.hpp"
#include "host/orbit/orbits.hpp"

namespace weightscape {

// Up the last axis, and down it.
inline constexpr int directions = 2;

// Each of these cells, which are in rising order, once for each direction. It starts where the cell before it
// ended, so every line of the grid that the cells touch is followed from end to end.
PointSet continued_points(const Survey& survey, const OrbitEngine& orbits,
                          const std::vector<std::int64_t>& cells, Device& device, Control& control);

}  // namespace weightscape
