#pragma once

#include "host/engine/control.hpp"
#include "host/engine/family.hpp"

namespace weightscape {

// Patterns or prototypes, as a file gave them.
struct Patterns {
  std::string source;
  PointSet points;
  Names labels;                     // empty if there is no such column
  std::vector<double> tolerances;   // likewise; NaN for "auto"
  std::vector<std::int32_t> lines;  // empty for an HDF5 dataset

  // For messages.
  [[nodiscard]] std::string place(std::int64_t row) const;
};

// From a table, or from FILE.h5:DATASET. Columns go by the inputs' names if the header has them, else by
// position.
Patterns read_patterns(const std::string& source, const Names& inputs, const Control& control);

// Patterns that a program holds. Each list but the values may be empty.
struct PatternArray {
  std::int64_t width = 0;
  std::vector<double> values;
  Names column_names, labels;
  std::vector<double> tolerances;
};

Patterns take_patterns(const PatternArray& array, const Names& inputs, const Control& control);

// The file that a source names.
std::string file_of(const std::string& source);

}  // namespace weightscape
