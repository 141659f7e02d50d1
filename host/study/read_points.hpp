#pragma once

#include "host/study/arrays.hpp"

namespace weightscape {

// Puts the columns of run.points in the place of the study's axes over parameters.
void read_points(const Entry& entry, Study& study);

}  // namespace weightscape
