#pragma once

#include "host/file/result.hpp"
#include "tools/report.hpp"

namespace weightscape {

// What a result says, in brief.
Report summarise(const Result& result);

void add_storage_set(Report& report, const Layout& set);

// Adds these values of its fields, for a result small enough to show whole.
void add_fields(Report& report, const Layout& layout, const Tile& values);

}  // namespace weightscape
