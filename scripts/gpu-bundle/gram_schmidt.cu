// The plain CUDA rival for a map of x' = tanh(W x + b): a thread a network, and Gram-Schmidt at every step.
//   gram-schmidt SIDE STEPS PRECISION < NUMBERS
// The numbers are N, each axis's ends, W, b and the start. The axes are W[0][N - 1] and W[N - 1][0].

#include <chrono>
#include <cstdio>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

template <class Real, int N>
struct Workload {
  Real ends[2][2], weights[N][N], bias[N], start[N];
};

template <class Real, int N>
__global__ void spectra(Workload<Real, N> work, int side, int steps, double* exponents) {
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (cell >= side * side) return;
  Real w[N][N], q[N][N], x[N], v[N], sum[N] = {};
  for (int i = 0; i < N; ++i) {
    x[i] = work.start[i];
    for (int j = 0; j < N; ++j) w[i][j] = work.weights[i][j], q[i][j] = i == j;
  }
  w[0][N - 1] = work.ends[0][0] + (work.ends[0][1] - work.ends[0][0]) * (cell / side) / (side - 1);
  w[N - 1][0] = work.ends[1][0] + (work.ends[1][1] - work.ends[1][0]) * (cell % side) / (side - 1);
  for (int t = 0; t < steps; ++t) {
    for (int i = 0; i < N; ++i) {
      v[i] = work.bias[i];
      for (int j = 0; j < N; ++j) v[i] += w[i][j] * x[j];
    }
    for (int i = 0; i < N; ++i) x[i] = tanh(v[i]);
    for (int k = 0; k < N; ++k) {
      for (int i = 0; i < N; ++i) {
        Real product = 0;
        for (int j = 0; j < N; ++j) product += w[i][j] * q[k][j];
        v[i] = (1 - x[i] * x[i]) * product;
      }
      for (int j = 0; j < k; ++j) {
        Real overlap = 0;
        for (int i = 0; i < N; ++i) overlap += v[i] * q[j][i];
        for (int i = 0; i < N; ++i) v[i] -= overlap * q[j][i];
      }
      Real square = 1e-36;
      for (int i = 0; i < N; ++i) square += v[i] * v[i];
      const Real inverse = rsqrt(square);
      sum[k] += log(square) / 2;
      for (int i = 0; i < N; ++i) q[k][i] = v[i] * inverse;
    }
  }
  for (int k = 0; k < N; ++k) exponents[k * side * side + cell] = sum[k] / steps;
}

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(1);
}

// Only the kernel is timed.
template <class Real, int N>
void run(int side, int steps) {
  Workload<Real, N> work;
  for (std::size_t i = 0; i < sizeof work / sizeof(Real); ++i) std::cin >> reinterpret_cast<Real*>(&work)[i];
  const int cells = side * side;
  double* exponents = nullptr;
  check(cudaMalloc(&exponents, sizeof(double) * cells * N));
  std::chrono::duration<double> elapsed{};
  for (const int length : {1, steps}) {
    const auto begin = std::chrono::steady_clock::now();
    spectra<<<(cells + 127) / 128, 128>>>(work, side, length, exponents);
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    elapsed = std::chrono::steady_clock::now() - begin;
  }
  std::vector<double> largest(cells);
  check(cudaMemcpy(largest.data(), exponents, sizeof(double) * cells, cudaMemcpyDeviceToHost));
  std::printf("seconds %f\nlargest %f\n", elapsed.count(),
              std::reduce(largest.begin(), largest.end()) / cells);
}

int main(int argc, char** argv) {
  int size = 0;
  if (argc != 4 || !(std::cin >> size) || (size != 3 && size != 16)) {
    std::fputs("usage: gram-schmidt SIDE STEPS PRECISION < NUMBERS, for 3 or 16 neurons\n", stderr);
    return 2;
  }
  const bool single = std::string(argv[3]) == "single";
  const auto chosen =
      size == 3 ? (single ? run<float, 3> : run<double, 3>) : (single ? run<float, 16> : run<double, 16>);
  chosen(std::stoi(argv[1]), std::stoi(argv[2]));
}
