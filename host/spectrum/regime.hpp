#pragma once

// The regimes of stored runs. A result without the dataset, as from format version 1, gives them by the same
// rule.

#include "host/file/layout.hpp"
#include "host/study/study.hpp"
#include "kernels/spectrum/summary.hpp"

namespace weightscape {

// That of the study's exponents. A flow's steps are not stored, so its samples stand for them.
Resolution resolution_of(const Study& study);

// The datasets of this result from which its regimes follow. Empty if it lacks some.
Names regime_datasets(const Layout& layout);

// One code of Regime for each run in a tile that holds those datasets.
std::vector<std::uint8_t> regimes_in(const Tile& tile, const Study& study);

}  // namespace weightscape
