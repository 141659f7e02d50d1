#pragma once

#include <cstdint>
#include <vector>

namespace weightscape {

// Which points of a grid pass. Each axis's coordinates rise, and the last axis is fastest.
struct Mask {
  std::vector<std::vector<double>> axes;
  std::vector<std::uint8_t> passes;
};

// From point `low` to point `high` along each axis.
struct Box {
  std::vector<std::int64_t> low, high;
  double volume = 0;  // 0 for no box
};

// Each point counts for the space that is nearer to it than to any other, within the grid.
double volume_of(const Mask& mask);

// The largest box in which, and on each face of which, at least this share of the points pass.
// It is exact for a share of 1 in one or two dimensions. Otherwise it is the best of many local searches.
Box largest_box(const Mask& mask, double min_share);

}  // namespace weightscape
