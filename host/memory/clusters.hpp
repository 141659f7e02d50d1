#pragma once

// The paper's estimate of capacity: the volume of the box over that of a unit's cluster.

#include "host/bank/resonator.hpp"
#include "host/device/devices.hpp"

namespace weightscape {

// Each is a mean over the box.
struct Clusters {
  double noise_floor;         // the matching unit's mean error
  double firing_share;        // how often it fires
  double geometric_capacity;  // NaN if most of the box has no cluster
  double empty_share;         // where the mean error is over the tolerance even at the prototype
};

// A cluster is the product of the widths, along each input, within which the mean error is under the
// tolerance. It may reach past the box, but counts as no wider than the box.
Clusters measure_clusters(const Resonator& resonator, const Devices& devices, Control& control);

// Points that fill the box evenly, in any number of dimensions: Roberts' additive recurrence.
PointSet spread_over(const MemorySpec& box, std::int64_t count);

}  // namespace weightscape
