#pragma once

// A system with k tangent vectors, for the orbit kernels. Its step is a map's, or one sample of a flow.
//
// The vectors are kept orthonormal: J Q = Q' R, with R upper triangular and its diagonal positive.

#include "host/engine/family.hpp"

namespace weightscape {

// Where it keeps its variables, after the study's n.
struct TangentFrame {
  int n, k;
  std::vector<int> orders;  // of GALI

  [[nodiscard]] int steps() const { return n; }  // taken so far
  [[nodiscard]] int q(int i, int j) const { return n + 1 + j * n + i; }
  // The last step's, for i <= j. With orders, it is the product of all since the transient, with columns of
  // length 1.
  [[nodiscard]] int r(int i, int j) const { return q(0, k) + j * (j + 1) / 2 + i; }
  [[nodiscard]] int log_gali(int index) const { return r(0, k) + index; }
  // The steps after the transient for which it stayed at or above the threshold.
  [[nodiscard]] int gali_steps(int index) const { return log_gali(static_cast<int>(orders.size())) + index; }
  [[nodiscard]] int size() const { return gali_steps(static_cast<int>(orders.size())); }

  // With orders, the vectors begin anew at the end of the transient.
  [[nodiscard]] Derived derived(const Study& study) const;
};

inline constexpr double gali_threshold = 1e-12;

}  // namespace weightscape
