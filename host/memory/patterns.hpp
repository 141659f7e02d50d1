#pragma once

#include <weightscape/data.hpp>

#include "host/engine/control.hpp"
#include "host/engine/family.hpp"
#include "host/memory/columns.hpp"
#include "host/memory/labels.hpp"

namespace weightscape {

// Patterns or prototypes, as a file gave them.
struct Patterns {
  std::string source;
  PointSet points;
  Labels labels;                    // empty if there is no such column
  std::vector<double> tolerances;   // likewise; NaN for "auto"
  std::vector<std::int32_t> lines;  // empty for an HDF5 dataset
  Names columns;                    // the data's own names for the inputs; empty if it has none

  // For messages.
  [[nodiscard]] std::string place(std::int64_t row) const;
};

Patterns read_patterns(const api::Patterns& given, const WantedColumns& wanted, const Control& control);

// The file that holds them, if one does.
std::string file_of(const api::Patterns& given);

}  // namespace weightscape
