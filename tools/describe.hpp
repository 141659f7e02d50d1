#pragma once

#include "host/file/result.hpp"
#include "tools/report.hpp"

namespace weightscape {

// What a result says, in brief.
Report summarise(const Result& result);

// Adds the values of every field, for a result small enough to show whole.
void add_fields(Report& report, const Layout& layout, const Tile& values);

}  // namespace weightscape
