// The strongest plain C++ rival for a map of x' = tanh(W x + b): Gram-Schmidt at every step,
// one network a vector lane, vectorised by the compiler and libmvec, threaded by OpenMP.
// race.py writes case.h: Real, N, LANES, SIDE, TRANSIENT, STEPS, SPAN, WEIGHTS, BIAS, START.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

#include "case.h"

#define EACH_LANE _Pragma("omp simd") for (int l = 0; l < LANES; ++l)

static void run_block(int first, Real* spectra) {
  alignas(64) Real w[N][N][LANES], q[N][N][LANES], x[N][LANES], v[N][LANES], sum[N][LANES] = {};
  for (int l = 0; l < LANES; ++l) {
    for (int i = 0; i < N; ++i) {
      x[i][l] = START[i];
      for (int j = 0; j < N; ++j) w[i][j][l] = WEIGHTS[i][j], q[i][j][l] = i == j;
    }
    w[0][N - 1][l] += SPAN * (2.0 * ((first + l) / SIDE) / (SIDE - 1) - 1);
    w[N - 1][0][l] += SPAN * (2.0 * ((first + l) % SIDE) / (SIDE - 1) - 1);
  }
  for (int t = 0; t < TRANSIENT + STEPS; ++t) {
    const Real counted = t >= TRANSIENT;
    for (int i = 0; i < N; ++i) {
      EACH_LANE v[i][l] = BIAS[i];
      for (int j = 0; j < N; ++j) EACH_LANE v[i][l] += w[i][j][l] * x[j][l];
    }
    for (int i = 0; i < N; ++i) EACH_LANE x[i][l] = std::tanh(v[i][l]);
    for (int k = 0; k < N; ++k) {
      for (int i = 0; i < N; ++i) EACH_LANE {
          Real product = 0;
          _Pragma("GCC unroll 64") for (int j = 0; j < N; ++j) product += w[i][j][l] * q[k][j][l];
          v[i][l] = (1 - x[i][l] * x[i][l]) * product;
        }
      for (int j = 0; j < k; ++j) EACH_LANE {
          Real dot = 0;
          _Pragma("GCC unroll 64") for (int i = 0; i < N; ++i) dot += v[i][l] * q[j][i][l];
          _Pragma("GCC unroll 64") for (int i = 0; i < N; ++i) v[i][l] -= dot * q[j][i][l];
        }
      EACH_LANE {
        Real square = Real(1e-36);
        _Pragma("GCC unroll 64") for (int i = 0; i < N; ++i) square += v[i][l] * v[i][l];
        const Real norm = std::sqrt(square), inverse = 1 / norm;
        sum[k][l] += counted * std::log(norm);
        _Pragma("GCC unroll 64") for (int i = 0; i < N; ++i) q[k][i][l] = v[i][l] * inverse;
      }
    }
  }
  for (int l = 0; l < LANES; ++l)
    for (int k = 0; k < N; ++k) spectra[(first + l) * N + k] = sum[k][l] / STEPS;
}

int main() {
  constexpr int cells = SIDE * SIDE;
  std::vector<Real> spectra(cells * N);
  const auto begin = std::chrono::steady_clock::now();
#pragma omp parallel for schedule(dynamic)
  for (int first = 0; first < cells; first += LANES) run_block(first, spectra.data());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - begin;
  double largest = 0;
  for (int cell = 0; cell < cells; ++cell) largest += spectra[cell * N];
  std::printf("%f %f\n", elapsed.count(), largest / cells);
}
