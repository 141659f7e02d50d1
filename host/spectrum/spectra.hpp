#pragma once

#include "host/engine/control.hpp"
#include "host/engine/input_signal.hpp"
#include "host/spectrum/columns.hpp"
#include "host/spectrum/compiled_loops.hpp"
#include "host/spectrum/passes.hpp"

namespace weightscape {

// A run that differs from the study's. It has the same transient.
struct RunVariant {
  std::int64_t steps = 0;
  std::int64_t blocks = 32;
  std::int64_t first_input = 0;  // the step of the input signal at which it begins
  bool keep_growth = false;      // of the run as it went, even if it settled late
  bool is_progress = true;
  std::optional<double> frozen_level{};  // of the drive, which leaves only the response's spectrum
};

// Computes a study's spectra at any points. Threads may share it, each with its own device.
class SpectrumEngine {
 public:
  explicit SpectrumEngine(const Study& study) : SpectrumEngine(study, Family(study)) {}
  // The study gives only the run and the input.
  SpectrumEngine(const Study& study, Family family);
  SpectrumEngine(const SpectrumEngine&) = delete;
  SpectrumEngine& operator=(const SpectrumEngine&) = delete;

  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] int whole_width() const { return plan_.whole.reported; }
  [[nodiscard]] int conditional_width() const { return plan_.conditional.reported; }
  // Rough operations for one cell.
  [[nodiscard]] double cost() const { return cost_of(wiring_.usual()); }
  [[nodiscard]] double frozen_cost() const { return cost_of({{}, wiring_.usual().conditional}); }
  [[nodiscard]] int lanes(const Device& device) const;

  Spectra compute(Device& device, const PointSet& points, Control& control) const {
    return compute(device, points, control, {.steps = plan_.schedule.steps});
  }
  Spectra compute(Device& device, const PointSet& points, Control& control, const RunVariant& variant) const;
  // The response's spectrum with the drive held at a level.
  SpectrumColumns compute_frozen(Device& device, const PointSet& points, double level,
                                 Control& control) const {
    return compute(device, points, control, {.steps = plan_.schedule.steps, .frozen_level = level})
        .conditional;
  }

 private:
  class Solver;

  [[nodiscard]] SpectrumLaunch plan_for(const RunVariant& variant) const;
  [[nodiscard]] double cost_of(const Wiring& wiring) const;
  [[nodiscard]] double step_cost(const SpectrumLaunch& launch) const;

  Family family_;
  InputSignal input_;
  WiringAnalysis wiring_;
  CompiledLoops loops_{family_};
  bool has_options_;       // see KernelNeeds
  SpectrumLaunch plan_{};  // without pointers, and with only the widths of its requests
};

}  // namespace weightscape
