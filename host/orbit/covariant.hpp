#pragma once

// Covariant Lyapunov vectors, by the method of Ginelli et al. (Phys. Rev. Lett. 99, 130601, 2007). They are
// the columns of Q C, where C is upper triangular and follows C(t) ~ R(t + 1)^-1 C(t + 1) backwards in time.

#include "host/orbit/tangent_frame.hpp"

namespace weightscape {

// One orbit's vectors, from the end of its record towards the start.
class CovariantVectors {
 public:
  explicit CovariantVectors(const TangentFrame& frame);

  // From the step that has these variables to the one before.
  void step_back(const double* variables);
  // Component i of vector j, which has length 1, at the step that it has reached and whose variables these
  // are.
  [[nodiscard]] double component(const double* variables, int i, int j) const;
  // The cosine of the smallest angle between the span of the first vectors and that of the last.
  double closeness(int first, int last);

 private:
  double& c(int i, int j) { return c_[j * frame_.k + i]; }

  const TangentFrame& frame_;
  std::vector<double> c_, basis_;
};

}  // namespace weightscape
