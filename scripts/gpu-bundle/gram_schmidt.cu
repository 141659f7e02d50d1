// The CUDA rivals for a map of x' = tanh(W x + b), with Gram-Schmidt at every step. One gives a network a
// thread, and the other gives each tangent vector a thread. The faster one's time is printed.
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
__constant__ Workload<Real, N> workload;

// All weights but two are the same in every cell, and so stay in constant memory.
template <class Real, int N>
struct Weights {
  Real p, q;

  __device__ Weights(int cell, int side) {
    const auto& ends = workload<Real, N>.ends;
    p = ends[0][0] + (ends[0][1] - ends[0][0]) * (cell / side) / (side - 1);
    q = ends[1][0] + (ends[1][1] - ends[1][0]) * (cell % side) / (side - 1);
  }

  __device__ Real operator()(int i, int j) const {
    return i == 0 && j == N - 1 ? p : i == N - 1 && j == 0 ? q : workload<Real, N>.weights[i][j];
  }

  __device__ Real row_times(int i, const Real (&v)[N], Real sum = 0) const {
#pragma unroll
    for (int j = 0; j < N; ++j) sum += (*this)(i, j) * v[j];
    return sum;
  }
};

template <class Real, int N>
__device__ Real dot(const Real (&a)[N], const Real (&b)[N], Real sum = 0) {
#pragma unroll
  for (int i = 0; i < N; ++i) sum += a[i] * b[i];
  return sum;
}

template <class Real, int N>
__global__ void thread_a_network(int side, int steps, double* exponents) {
  constexpr int unrolled = N <= 8 ? N : 1;
  const int cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (cell >= side * side) return;
  const Weights<Real, N> w(cell, side);
  Real q[N][N], x[N], v[N], sum[N] = {};
  for (int i = 0; i < N; ++i) {
    x[i] = workload<Real, N>.start[i];
    for (int j = 0; j < N; ++j) q[i][j] = i == j;
  }
  for (int t = 0; t < steps; ++t) {
#pragma unroll
    for (int i = 0; i < N; ++i) v[i] = w.row_times(i, x, workload<Real, N>.bias[i]);
#pragma unroll
    for (int i = 0; i < N; ++i) x[i] = tanh(v[i]);
#pragma unroll unrolled
    for (int k = 0; k < N; ++k) {
#pragma unroll
      for (int i = 0; i < N; ++i) v[i] = (1 - x[i] * x[i]) * w.row_times(i, q[k]);
#pragma unroll unrolled
      for (int j = 0; j < k; ++j) {
        const Real overlap = dot(v, q[j]);
        for (int i = 0; i < N; ++i) v[i] -= overlap * q[j][i];
      }
      const Real square = dot(v, v, Real(1e-36));
      const Real inverse = rsqrt(square);
      sum[k] += log(square) / 2;
      for (int i = 0; i < N; ++i) q[k][i] = v[i] * inverse;
    }
  }
  for (int k = 0; k < N; ++k) exponents[k * side * side + cell] = sum[k] / steps;
}

// N is a power of two, and the cells fill whole warps. Thread k also has neuron k.
template <class Real, int N>
__global__ void thread_a_vector(int side, int steps, double* exponents) {
  const int cell = (blockIdx.x * blockDim.x + threadIdx.x) / N;
  const int k = threadIdx.x % N;
  if (cell >= side * side) return;
  const Weights<Real, N> w(cell, side);
  const auto from = [](int thread, Real value) { return __shfl_sync(~0U, value, thread, N); };
  Real row[N], q[N], v[N], x = workload<Real, N>.start[k], sum = 0;
  for (int j = 0; j < N; ++j) row[j] = w(k, j), q[j] = j == k;
  for (int t = 0; t < steps; ++t) {
#pragma unroll
    for (int j = 0; j < N; ++j) v[j] = from(j, x);
    x = tanh(dot(row, v, workload<Real, N>.bias[k]));
#pragma unroll
    for (int i = 0; i < N; ++i) v[i] = from(i, 1 - x * x) * w.row_times(i, q);
    for (int j = 0; j < N - 1; ++j) {
#pragma unroll
      for (int i = 0; i < N; ++i) q[i] = from(j, v[i]);
      const Real overlap = k > j ? dot(v, q) / dot(q, q, Real(1e-36)) : 0;
#pragma unroll
      for (int i = 0; i < N; ++i) v[i] -= overlap * q[i];
    }
    const Real square = dot(v, v, Real(1e-36));
    const Real inverse = rsqrt(square);
    sum += log(square) / 2;
#pragma unroll
    for (int i = 0; i < N; ++i) q[i] = v[i] * inverse;
  }
  exponents[k * side * side + cell] = sum / steps;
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
  check(cudaMemcpyToSymbol(workload<Real, N>, &work, sizeof work));
  const int cells = side * side;
  double* exponents = nullptr;
  check(cudaMalloc(&exponents, sizeof(double) * cells * N));
  const auto time = [&](const char* name, auto kernel, int threads) {
    std::chrono::duration<double> elapsed{};
    for (const int length : {1, steps}) {
      const auto begin = std::chrono::steady_clock::now();
      kernel<<<(threads + 127) / 128, 128>>>(side, length, exponents);
      check(cudaGetLastError());
      check(cudaDeviceSynchronize());
      elapsed = std::chrono::steady_clock::now() - begin;
    }
    std::vector<double> largest(cells);
    check(cudaMemcpy(largest.data(), exponents, sizeof(double) * cells, cudaMemcpyDeviceToHost));
    std::printf("%s: %f s, and a mean largest exponent of %f\n", name, elapsed.count(),
                std::reduce(largest.begin(), largest.end()) / cells);
    return elapsed.count();
  };
  double seconds = time("a thread a network", thread_a_network<Real, N>, cells);
  if constexpr (N >= 8)
    seconds = std::min(seconds, time("a thread a vector", thread_a_vector<Real, N>, cells * N));
  std::printf("seconds %f\n", seconds);
}

template <int... Sizes>
bool run_one_of(int size, int side, int steps, bool single) {
  return ((size == Sizes && ((single ? run<float, Sizes> : run<double, Sizes>)(side, steps), true)) || ...);
}

int main(int argc, char** argv) {
  int size = 0;
  if (argc == 4 && std::cin >> size &&
      run_one_of<3, 5, 8, 16, 32>(size, std::stoi(argv[1]), std::stoi(argv[2]),
                                  std::string(argv[3]) == "single"))
    return 0;
  std::fputs("usage: gram-schmidt SIDE STEPS PRECISION < NUMBERS, for 3, 5, 8, 16 or 32 neurons\n", stderr);
  return 2;
}
