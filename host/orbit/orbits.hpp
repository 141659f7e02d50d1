#pragma once

#include "host/engine/stepper.hpp"
#include "host/orbit/attractors.hpp"

namespace weightscape {

// Follows a study's orbits at any points. Neurons are in the study's order, and an orbit that has escaped is
// NaN. Threads may share it, each with its own device.
class OrbitEngine {
 public:
  explicit OrbitEngine(const Study& study);
  // The study gives only the run and the input.
  OrbitEngine(const Study& study, Family family);

  [[nodiscard]] const Family& family() const { return stepper_.family(); }
  // Rough operations for one orbit.
  [[nodiscard]] double cost() const;
  // Point by step by neuron, from the end of the transient on.
  std::vector<double> states(Device& device, const PointSet& points, Control& control) const;
  // Point by neuron, where the run ends.
  std::vector<double> last_states(Device& device, const PointSet& points, Control& control) const;
  // An orbit that has a period is averaged over its cycle, from its last state, and any other over the
  // measured steps.
  std::vector<Signature> signatures(Device& device, const PointSet& points,
                                    const std::vector<std::int16_t>& periods,
                                    const std::vector<double>& last_states, Control& control) const;

 private:
  std::vector<Signature> average_runs(Device& device, const PointSet& points, Control& control) const;
  std::vector<Signature> average_cycles(Device& device, const PointSet& points,
                                        const std::vector<std::int16_t>& periods, Control& control) const;
  void add_block(Signature& signature, std::span<double> sums, std::int64_t steps) const;
  // Calls measure(launch, workspace, rows) for groups of the points, each at the end of its transient.
  template <class Measure>
  void after_transient(Device& device, const PointSet& points, Control& control,
                       const Measure& measure) const;

  RunSpec run_;
  Stepper stepper_;
};

}  // namespace weightscape
