#pragma once

#include "host/bank/resonator.hpp"
#include "host/device/devices.hpp"
#include "host/file/result.hpp"
#include "host/memory/patterns.hpp"

namespace weightscape {

// The ranges of real data that are mapped on to the storage box. Empty for none.
struct Scale {
  std::vector<double> low, high;

  void apply(PointSet& data, const MemorySpec& box) const;
  bool operator==(const Scale&) const = default;
};

struct Bank {
  Study study;
  Units units{};    // a tolerance is NaN until it has been calibrated
  Labels labels{};  // empty if no unit has one
  Scale scale{};
  Names columns{};                   // the data's own names for the inputs; empty if it had none
  std::vector<double> experience{};  // how many presentations each unit has learnt from; empty if none has

  [[nodiscard]] std::int64_t size() const { return units.prototypes.count; }
  // The study's memory, with an input for each column of the bank's patterns. Only a scale makes them wide.
  [[nodiscard]] MemorySpec box() const { return study.memory->widened(scale.low.size()); }
  [[nodiscard]] std::string digest() const;
  // The attributes by which a job that makes this bank knows its output, but for its given units or patterns.
  [[nodiscard]] Attributes identity() const;
  [[nodiscard]] std::string column_name(std::size_t input) const;
  // Takes its scale from the data, unless it has one. Refuses if it holds unscaled units.
  void fit_scale(const PointSet& data);
  // Refuses if it holds units in another scale, or in none.
  void set_scale(Scale given);
  // For patterns that have been scaled.
  void require_inside(const Patterns& patterns) const;
  // Scales the prototypes as the bank does, and refuses any outside the box.
  void add(Patterns prototypes);
};

// `study` is its own, with any settings. Its units keep their own tolerances.
Bank read_bank(const Result& result, Study study);
Layout bank_layout(Bank bank);

bool is_outside(std::span<const double> point, const MemorySpec& box);

// The study's tolerance for each of them, or NaN for "auto".
Units units_of(PointSet prototypes, const MemorySpec& memory);

}  // namespace weightscape
