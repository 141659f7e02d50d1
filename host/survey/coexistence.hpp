#pragma once

// What a map says of several runs in a cell, and of the attractors that they reach.

#include "host/file/layout.hpp"
#include "host/orbit/orbits.hpp"
#include "host/spectrum/spectra.hpp"
#include "host/survey/survey.hpp"

namespace weightscape {

// Gives each field so far a value for each run, along this dimension.
void describe_runs(Layout& layout, const Dimension& runs);
void describe_starts(Layout& layout, int starts);
void fold_statuses(Tile& tile, std::int64_t runs);
void add_chaotic_share(Tile& tile, std::int64_t runs);

// Whether some axis moves only the start; and whether all do, so that every cell is the same network.
bool maps_starts(const Survey& survey);
bool maps_starts_alone(const Survey& survey);

// Those that an even sample of the cells reach. It runs on the portable kernels, so that every shard and
// every resumed job numbers them alike.
Attractors find_attractors(const Survey& survey, const SpectrumEngine& spectra, const OrbitEngine& orbits,
                           Control& control);
void describe_basins(Layout& layout, const Attractors& attractors);

// The mean states, and the attractors' numbers: among each cell's starts, or else in the list if there is
// one.
void add_attractors(Tile& tile, const std::vector<Signature>& signatures, int starts,
                    const std::optional<Attractors>& list);

}  // namespace weightscape
