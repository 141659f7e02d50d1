#pragma once

// What a map says of several runs in a cell, and of the attractors that they reach.

#include "host/file/layout.hpp"
#include "host/map/cells.hpp"
#include "host/map/survey.hpp"
#include "host/orbit/orbits.hpp"

namespace weightscape {

// In a map of basins, the number of a run that has settled on a cycle which no sampled cell reached.
inline constexpr std::int16_t unlisted_attractor = -2;

// Gives each field so far a value for each run, along this dimension.
void describe_runs(Layout& layout, const Dimension& runs);
void describe_starts(Layout& layout, int starts);
void fold_statuses(Tile& tile, std::int64_t runs);
void add_chaotic_share(Tile& tile, std::int64_t runs);

// Whether some axis moves only the start; and whether all do, so that every cell is the same network.
bool maps_starts(const Survey& survey);
bool maps_starts_alone(const Survey& survey);

// Of the runs at these points, whose spectra are in the tile.
std::vector<Fate> fates_of(const Tile& tile, const PointSet& points, const OrbitEngine& orbits,
                           Device& device, Control& control);

// Those that an even sample of the cells reach. It runs on the portable kernels, so that every shard and
// every resumed job numbers them alike.
Attractors find_attractors(const Survey& survey, const CellEngine& engine, const OrbitEngine& orbits,
                           Control& control);
void describe_basins(Layout& layout, const Attractors& attractors);

// The mean states, and the attractors' numbers: among each cell's starts, or else in the list if there is
// one.
void add_attractors(Tile& tile, const std::vector<Fate>& fates, int starts,
                    const std::optional<Attractors>& list);

}  // namespace weightscape
