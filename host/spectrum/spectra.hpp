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
  std::vector<double> growth;  // if kept: in nats, cell by exponent by block
};

struct Spectra {
  SpectrumColumns whole, conditional;
  std::vector<double> dimension, entropy;
  std::vector<std::int16_t> period;
  std::vector<Status> status;
  std::vector<double> last_state;  // if kept: cell by neuron

  // Takes these cells' values from the rows of another, whose spectra may be wider.
  void replace(const std::vector<std::int64_t>& cells, const Spectra& rows);
};

// A run that differs from the study's. It has the same transient.
struct Stretch {
  std::int64_t steps = 0;
  std::int64_t blocks = 32;
  std::int64_t first_input = 0;  // the step of the input signal at which it begins
  bool keep_growth = false, keep_state = false;
  bool is_progress = true;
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

  Spectra compute(Device& device, const PointSet& points, Control& control) const {
    return compute(device, points, control, {.steps = plan_.schedule.steps});
  }
  Spectra compute(Device& device, const PointSet& points, Control& control, const Stretch& stretch) const;
  // The response's spectrum with the drive held at a level.
  SpectrumColumns compute_frozen(Device& device, const PointSet& points, double level,
                                 Control& control) const;

 private:
  [[nodiscard]] SpectrumLaunch frozen_plan(double level) const;
  [[nodiscard]] double cost_of(const SpectrumLaunch& plan) const;
  Spectra settle(SpectrumLaunch plan, Device& device, const PointSet& points, Control& control,
                 Stretch stretch) const;
  Spectra run(SpectrumLaunch launch, Device& device, const PointSet& points, Control& control,
              const Stretch& stretch) const;
  void advance(SpectrumLaunch launch, Device& device, Control& control, const Stretch& stretch) const;

  Family family_;
  InputSignal input_;
  SpectrumLaunch plan_{};  // all but its pointers
};

std::string_view name_of(Status status);

}  // namespace weightscape
