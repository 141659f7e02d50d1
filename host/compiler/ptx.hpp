#pragma once

#include <string>

#include "host/compiler/routine.hpp"

namespace weightscape {

// The PTX of one kernel, with a routine in the place of each of its markers. See
// kernels/system/equations/call.hpp for those.
std::string fill_markers(std::string_view kernel, const std::array<Routine, 3>& by_gap, bool single);

}  // namespace weightscape
