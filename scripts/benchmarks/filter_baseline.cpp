// The strongest plain C++ rival for a bank of filters: every unit runs every signal to its end, one unit a
// vector lane. The structure is that of examples/paper.toml, and the filter that of host/bank/filter.hpp.
// race.py writes case.h (Real, LANES, UNITS, PATTERNS, NOISE) and pipes in prototypes, then signals.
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

struct Estimates {
  alignas(64) Real mean[3][LANES] = {}, covariance[3][3][LANES] = {};  // its lower triangle
};

#define EACH(i, end) _Pragma("GCC unroll 3") for (int i = 0; i < (end); ++i)

static inline Real step(Estimates& all, int l, Real p0, Real p1, Real sample) {
  const Real w[3][3] = {{W[0][0], W[0][1], W[0][2]}, {p0, W[1][1], p1}, {W[2][0], W[2][1], W[2][2]}};
  Real wp[3][3], mean[3], slope[3], prior[3][3];
  EACH(i, 3) {
    Real u = B[i], spread = 0;
    EACH(j, 3) {
      u += w[i][j] * all.mean[j][l];
      wp[i][j] = 0;
      EACH(k, 3) wp[i][j] += w[i][k] * all.covariance[k > j ? k : j][k > j ? j : k][l];
      spread += wp[i][j] * w[i][j];
    }
    const Real reach = std::sqrt(2 * std::abs(spread) + Real(1e-30));
    const Real centre = tent(u), above = tent(u + reach), below = tent(u - reach);
    const Real rise = above - below, curve = above + below - 2 * centre;
    mean[i] = centre + curve / 4;
    slope[i] = rise / (2 * reach);
    prior[i][i] = rise * rise / 8 + curve * curve / 16;
    EACH(j, i)
    prior[i][j] = slope[i] * slope[j] * (wp[i][0] * w[j][0] + wp[i][1] * w[j][1] + wp[i][2] * w[j][2]);
  }
  const Real miss = sample - mean[0], variance = prior[0][0] + NOISE * NOISE, inverse = 1 / variance;
  const Real doubt = miss * miss > 30 * variance ? miss * miss : 0;
  EACH(i, 3) {
    const Real gain = prior[i][0] * inverse;
    all.mean[i][l] = mean[i] + gain * miss;
    EACH(j, i + 1) all.covariance[i][j][l] = prior[i][j] - gain * prior[j][0] + (i == j ? doubt : 0);
  }
  const Real base = 1 + miss * miss * inverse / 8, cube = base * base * base;
  return std::log(cube * cube * cube * variance);
}

static int best_unit(const Real* p0, const Real* p1, const Real* signal) {
  Real power = 0, lowest = 1e30;
  for (int t = 0; t <= PERIOD; ++t) power += signal[t] * signal[t] / (PERIOD + 1);
  int best = -1;
  for (int first = 0; first < UNITS; first += LANES) {
    Estimates all;
    alignas(64) Real score[LANES] = {};
    for (int l = 0; l < LANES; ++l) {
      all.mean[0][l] = signal[0];
      EACH(i, 3) all.covariance[i][i][l] = i == 0 ? NOISE * NOISE : power;
    }
    for (int t = 1; t <= PERIOD; ++t) {
#pragma omp simd
      for (int l = 0; l < LANES; ++l) score[l] += step(all, l, p0[first + l], p1[first + l], signal[t]);
    }
    for (int l = 0; l < LANES; ++l)
      if (score[l] < lowest) lowest = score[l], best = first + l;
  }
  return best;
}

int main() {
  std::vector<Real> p0(UNITS), p1(UNITS), signals(PATTERNS * (PERIOD + 1));
  for (int i = 0; i < UNITS; ++i) std::cin >> p0[i] >> p1[i];
  for (Real& sample : signals) std::cin >> sample;
  std::vector<int> winners(PATTERNS);
  const auto begin = std::chrono::steady_clock::now();
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < PATTERNS; ++i) winners[i] = best_unit(p0.data(), p1.data(), &signals[i * (PERIOD + 1)]);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - begin;
  double mean = 0;
  for (int winner : winners) mean += p0[winner] + p1[winner];
  std::printf("%f %.8f\n", elapsed.count(), mean / PATTERNS);
}
