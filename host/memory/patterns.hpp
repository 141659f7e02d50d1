#pragma once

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

// From a table, or from FILE.h5:DATASET.
Patterns read_patterns(const std::string& source, const WantedColumns& wanted, const Control& control);

// Patterns that a program holds. Each list but the values may be empty.
struct PatternArray {
  std::int64_t width = 0;
  std::vector<double> values;
  Names column_names, labels;
  std::vector<double> tolerances;
  bool integer_labels = false;
};

Patterns take_patterns(const PatternArray& array, const WantedColumns& wanted, const Control& control);

// The file that a source names.
std::string file_of(const std::string& source);

}  // namespace weightscape
