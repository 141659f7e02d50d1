#pragma once

#include "host/file/result.hpp"
#include "tools/report.hpp"

namespace weightscape {

// What a result says, in brief.
Report summarise(const Result& result);

void add_storage_set(Report& report, const Layout& set);

// One network's values, without its history.
void add_spectrum(Report& report, const Layout& layout, const Tile& values);

// Adds these values of its fields, for a result small enough to show whole.
void add_fields(Report& report, const Layout& layout, const Tile& values);

}  // namespace weightscape
