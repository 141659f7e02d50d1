#pragma once

#include "host/engine/control.hpp"
#include "host/engine/input_signal.hpp"

namespace weightscape {

// Tests synchronisation with a real receiver. An exponent is not enough: one zero slope makes it -inf,
// however fast errors grow in between.
class ReceiverTest {
 public:
  explicit ReceiverTest(Study study);

  // Rough operations for one network.
  [[nodiscard]] double cost() const { return 2 * family_.step_cost() * static_cast<double>(plan_.to); }
  // For each point: does a receiver that starts at 0, and hears faint noise, keep all its response neurons
  // close to the transmitter's?
  std::vector<bool> locks(Device& device, const PointSet& points, Control& control) const;

 private:
  Family family_;
  ReceiverLaunch plan_;
  InputSignal input_;
  std::vector<double> noise_;
};

}  // namespace weightscape
