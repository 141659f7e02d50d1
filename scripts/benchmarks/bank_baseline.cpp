// The strongest plain C++ rival for recall: every unit runs every presentation to its end,
// one unit a vector lane. The structure is that of examples/paper.toml, without noise.
// race.py writes case.h (Real, LANES, UNITS, PATTERNS) and pipes in prototypes, then patterns.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <vector>

#include "case.h"

constexpr int PERIOD = 64;
// Read at run time, as a general tool must, so that the compiler cannot fold the weights in.
Real W[3][3] = {{0, 0.19, -0.99}, {0, 0.12, 0}, {-0.33, -0.16, 0}};
Real B[3] = {0.30, 0.42, 0.03};

static inline Real tent(Real u) { return 1 - 2 * std::min(std::abs(u), Real(1)); }

static inline void step(Real p0, Real p1, Real drive, Real& x0, Real& x1, Real& x2) {
  const Real u0 = W[0][0] * drive + W[0][1] * x1 + W[0][2] * x2 + B[0];
  const Real u1 = p0 * drive + W[1][1] * x1 + p1 * x2 + B[1];
  const Real u2 = W[2][0] * drive + W[2][1] * x1 + W[2][2] * x2 + B[2];
  x0 = tent(u0), x1 = tent(u1), x2 = tent(u2);
}

static int best_unit(const Real* p0, const Real* p1, Real input0, Real input1) {
  Real signal[PERIOD + 1], x[3] = {0.1, 0.2, 0.3}, lowest = 1e30;
  for (Real& sample : signal) sample = x[0], step(input0, input1, x[0], x[0], x[1], x[2]);
  int best = -1;
  for (int first = 0; first < UNITS; first += LANES) {
    alignas(64) Real x1[LANES] = {}, x2[LANES] = {}, error[LANES] = {};
    for (int t = 0; t < PERIOD; ++t) {
      const Real counted = t >= PERIOD / 2;
#pragma omp simd
      for (int l = 0; l < LANES; ++l) {
        Real copy;
        step(p0[first + l], p1[first + l], signal[t], copy, x1[l], x2[l]);
        error[l] += counted * (copy - signal[t + 1]) * (copy - signal[t + 1]);
      }
    }
    for (int l = 0; l < LANES; ++l)
      if (error[l] < lowest) lowest = error[l], best = first + l;
  }
  return best;
}

int main() {
  std::vector<Real> p0(UNITS + PATTERNS), p1(UNITS + PATTERNS);
  for (int i = 0; i < UNITS + PATTERNS; ++i) std::cin >> p0[i] >> p1[i];
  std::vector<int> winners(PATTERNS);
  const auto begin = std::chrono::steady_clock::now();
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < PATTERNS; ++i)
    winners[i] = best_unit(p0.data(), p1.data(), p0[UNITS + i], p1[UNITS + i]);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - begin;
  double mean = 0;
  for (int winner : winners) mean += winner;
  std::printf("%f %f\n", elapsed.count(), mean / PATTERNS);
}
