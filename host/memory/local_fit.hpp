#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/study/study.hpp"

namespace weightscape {

// Finds where a unit's squared error for one signal is least, from its first and second derivatives with
// respect to the prototype. They are differences over a few probes about a sixty-fourth of the box away.
// Being that wide, they see past the kinks that a piecewise linear activation puts into the error.
class LocalFit {
 public:
  LocalFit(const std::vector<double>& low, const std::vector<double>& high);

  [[nodiscard]] std::size_t probes() const { return offsets_.size(); }
  // The first is the centre itself.
  [[nodiscard]] const std::vector<double>& offset(std::size_t probe) const { return offsets_[probe]; }
  // Newton's step from the centre, given the error at each probe. False if they do not form a bowl.
  bool step(std::span<const double> errors, std::span<double> to_minimum) const;

 private:
  std::vector<double> spacing_;
  std::vector<std::vector<double>> offsets_;
};

inline constexpr std::size_t most_tuned_inputs = 8;

}  // namespace weightscape
