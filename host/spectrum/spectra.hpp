#pragma once

#include "host/engine/control.hpp"
#include "host/engine/family.hpp"
#include "host/engine/input_signal.hpp"

namespace weightscape {

// One spectrum for each cell, largest exponent first.
struct SpectrumColumns {
  int width = 0;
  std::vector<double> exponents, errors;
  std::vector<std::int16_t> positive_count;
};

struct Spectra {
  SpectrumColumns whole, conditional;
  std::vector<double> dimension, entropy;
  std::vector<std::int16_t> period;
  std::vector<Status> status;
};

// Computes a study's spectra at any points. Threads may share it, each with its own device.
class SpectrumEngine {
 public:
  SpectrumEngine(const Study& study, Family family);
  explicit SpectrumEngine(const Study& study) : SpectrumEngine(study, Family(study)) {}

  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] int whole_width() const { return plan_.whole.reported; }
  [[nodiscard]] int conditional_width() const { return plan_.conditional.reported; }
  // Rough operations for one cell.
  [[nodiscard]] double cost() const { return cost_of(plan_); }
  [[nodiscard]] double frozen_cost() const { return cost_of(frozen_plan(0)); }
  [[nodiscard]] int lanes(const Device& device) const { return device.footprint(plan_).lanes; }

  Spectra compute(Device& device, const PointSet& points, Control& control) const;
  // The response's spectrum with the drive held at a level.
  SpectrumColumns compute_frozen(Device& device, const PointSet& points, double level,
                                 Control& control) const;

 private:
  [[nodiscard]] SpectrumLaunch frozen_plan(double level) const;
  [[nodiscard]] double cost_of(const SpectrumLaunch& plan) const;
  Spectra settle(const SpectrumLaunch& plan, Device& device, const PointSet& points, Control& control) const;
  Spectra run(const SpectrumLaunch& plan, Device& device, const PointSet& points, Control& control,
              bool is_progress) const;
  void advance(SpectrumLaunch launch, Device& device, Control& control, bool is_progress) const;

  Family family_;
  InputSignal input_;
  SpectrumLaunch plan_{};  // all but its pointers
};

std::string_view name_of(Status status);

}  // namespace weightscape
