// Correct kernels, which must give the host's answers, and planted faults, each of which must be caught.
// Runs the case that its argument names; without one, lists each case and the message that it expects.

#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

using u64 = unsigned long long;

struct Numbers {
  double x, y;
  u64 a, b;
};

constexpr int results = 40;

template <class To, class From>
__host__ __device__ To cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// The same source runs on the host.
__host__ __device__ __noinline__ void compute(Numbers n, u64* out) {
  const auto f = static_cast<float>(n.x), g = static_cast<float>(n.y);
  const auto i = static_cast<int>(n.a), j = static_cast<int>(n.b) >> 20 | 1;
  const auto l = static_cast<long long>(n.a), m = static_cast<long long>(n.b) >> 40 | 1;
  int table[16];
  for (int k = 0; k < 16; ++k) table[k] = (i >> k) ^ k;
  const auto d = [](double value) { return cast<u64>(value); };
  const auto s = [](float value) { return u64{cast<unsigned>(value)}; };
  const u64 all[results] = {d(n.x + n.y),
                            d(n.x * n.y),
                            d(n.x / n.y),
                            d(fma(n.x, n.y, -n.x)),
                            d(sqrt(fabs(n.x))),
                            d(rint(n.x)),
                            d(floor(n.y)),
                            d(fmin(n.x, n.y)),
                            d(copysign(n.x, n.y)),
                            d(1 / n.x),
                            s(f - g),
                            s(f / g),
                            s(fmaf(f, g, f)),
                            s(sqrtf(fabsf(g))),
                            s(fmaxf(f, g)),
                            s(float(l)),
                            s(float(n.b)),
                            d(double(n.a)),
                            d(i),
                            u64((long long)n.x),
                            u64(int(g)),
                            u64(i / j),
                            u64(i % j),
                            u64(l / m),
                            n.a % (n.b >> 30 | 1),
                            n.a * n.b,
                            u64((long long)i * j),
                            u64(i >> (n.b & 31)),
                            n.a << (n.b & 63),
                            u64(l >> (n.b & 63)),
                            u64(short(i)),
                            u64((signed char)(i >> 8)),
                            u64(table[n.b & 15]),
                            u64((unsigned __int128)n.a * n.b >> 64),
                            u64(((unsigned __int128)n.a * n.b + n.a) >> 60),
                            u64(i < j) + 2 * (n.a < n.b),
                            unsigned(i) << 7 | unsigned(i) >> 25,
                            u64(i / 7),
                            n.a >> 13 & 0x3ff,
                            u64(!(f <= g)) + u64(i > 0 ? i : -(long long)i)};
  for (int k = 0; k < results; ++k) out[k] = all[k];
}

__global__ void arithmetic(const Numbers* in, u64* out) {
  compute(in[threadIdx.x], out + threadIdx.x * results);
}

__global__ void modes(double* out, double tiny, float least) {
  float flushed;
  asm("mul.rn.ftz.f32 %0, %1, 0f3F000000;" : "=f"(flushed) : "f"(least));
  const double all[] = {__dadd_ru(1, tiny),
                        __dadd_rz(-1, tiny),
                        __double2float_rd(1 - tiny),
                        flushed,
                        __fmul_rn(least, 0.5F),
                        double(int(1 / tiny)),
                        sin(1 / tiny),
                        exp(1 + tiny),
                        log(3 + tiny),
                        tanh(0.7 + tiny)};
  for (int k = 0; k < 10; ++k) out[k] = all[k];
}

__global__ void reduce(int* total) {
  __shared__ int sums[4];
  int sum = blockIdx.x * blockDim.x + threadIdx.x;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  const int odd = __popc(__ballot_sync(~0U, threadIdx.x % 2));
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum + odd;
  __syncthreads();
  if (threadIdx.x < 4) atomicAdd(total, sums[threadIdx.x]);
}

enum Sync { none, block, team, wrong_team, without_caller, some_threads, after_exit };

// Passes a value to a neighbour in a team of eight.
__global__ void pass(int* out, Sync sync, int reach = 8) {
  extern __shared__ int values[];
  const unsigned t = threadIdx.x, mask = 0xffU << (t & 24);
  values[t] = t;
  if (sync == after_exit && t > 40) return;
  if (sync == block || sync == after_exit || (sync == some_threads && t % 2 == 0)) __syncthreads();
  if (sync == some_threads && t % 2 == 1) asm volatile("bar.sync 1;" ::: "memory");
  if (sync == team) __syncwarp(mask);
  if (sync == wrong_team) __syncwarp(mask | 1);
  if (sync == without_caller) __syncwarp(0xff);
  out[t] = values[t ^ (reach - 1)];
}

__global__ void fill(int* out, int stride = 1) { out[int(threadIdx.x) * stride] = threadIdx.x; }
__global__ void overwrite(int* out) { *out = blockIdx.x; }
__global__ void strided(int* out) {
  __shared__ int values[32 * 32];
  values[threadIdx.x * 32] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x * 8] = values[0];
}
__global__ void unknown(int* out) { asm volatile("mov.u32 %0, %%clock;" : "=r"(*out)); }

template <class T = int>
T* room(std::size_t count = 64) {
  T* data = nullptr;
  cudaMalloc(&data, count * sizeof(T));
  return data;
}

template <class T>
std::vector<T> fetch(const T* data, std::size_t count) {
  std::vector<T> values(count);
  cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost);
  return values;
}

void expect(bool holds) {
  if (!holds) std::fprintf(stderr, "wrong answer\n");
}

void check_arithmetic() {
  std::mt19937_64 random;
  std::normal_distribution<double> normal(0, 100);
  std::vector<Numbers> numbers(250);
  for (Numbers& n : numbers) n = {normal(random), normal(random), random(), random()};
  std::vector<u64> expected(250 * results);
  Numbers* in = room<Numbers>(250);
  u64* out = room<u64>(expected.size());
  cudaMemcpy(in, numbers.data(), 250 * sizeof(Numbers), cudaMemcpyHostToDevice);
  arithmetic<<<1, 250>>>(in, out);
  for (int k = 0; k < 250; ++k) compute(numbers[k], &expected[k * results]);
  expect(fetch(out, expected.size()) == expected);
}

void check_modes() {
  double* out = room<double>();
  modes<<<1, 1>>>(out, 0x1p-80, 0x1p-126F);
  const double expected[] = {1 + 0x1p-52, -1 + 0x1p-53, 1,      0,      0x1p-127,
                             0x7fffffff,  sin(0x1p80),  exp(1), log(3), tanh(0.7)};
  const std::vector<double> found = fetch(out, 10);
  for (int k = 0; k < 10; ++k) expect(fabs(found[k] - expected[k]) <= (k < 6 ? 0 : 1e-15));
}

void check_pass(Sync sync, int reach = 8, std::size_t bytes = 256) {
  int* out = room();
  pass<<<1, 64, bytes>>>(out, sync, reach);
  const std::vector<int> found = fetch(out, 64);
  for (int t = 0; t < 64 && cudaPeekAtLastError() == cudaSuccess; ++t) expect(found[t] == (t ^ (reach - 1)));
}

void check_reduce() {
  int* total = room();
  cudaMemset(total, 0, sizeof *total);
  reduce<<<3, 128>>>(total);
  expect(fetch(total, 1)[0] == 384 * 383 / 2 + 192);
}

cudaStream_t new_stream() {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

void check_wait(bool waits) {
  int* out = room();
  const cudaStream_t stream = new_stream();
  fill<<<1, 64, 0, stream>>>(out);
  if (waits) cudaStreamSynchronize(stream);
  expect(fetch(out, 64)[5] == 5);
}

void grant(int bytes) { cudaFuncSetAttribute(pass, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes); }

int main(int count, char** words) {
  static int host[64];
  const struct {
    const char *name, *message;
    std::function<void()> run;
  } cases[] = {
      {"arithmetic", "", check_arithmetic},
      {"modes", "", check_modes},
      {"reduce", "", check_reduce},
      {"block-barrier", "", [] { check_pass(block, 64); }},
      {"team-barrier", "", [] { check_pass(team); }},
      {"granted-shared", "", [] { grant(227 << 10), check_pass(block, 8, 227 << 10); }},
      {"wait", "", [] { check_wait(true); }},
      {"strided", "", [] { strided<<<1, 32>>>(room(256)); }},
      {"missing-wait", "wrong answer", [] { check_wait(false); }},
      {"missing-barrier", "race", [] { check_pass(none); }},
      {"narrow-barrier", "race", [] { check_pass(team, 16); }},
      {"racing-blocks", "of another block", [] { overwrite<<<2, 1>>>(room()); }},
      {"unequal-masks", "wrong mask", [] { check_pass(wrong_team); }},
      {"mask-without-caller", "wrong mask", [] { check_pass(without_caller); }},
      {"some-threads", "divergent barrier", [] { check_pass(some_threads); }},
      {"after-exit", "divergent barrier", [] { check_pass(after_exit); }},
      {"global-overrun", "out of bounds", [] { fill<<<1, 65>>>(room()); }},
      {"global-underrun", "out of bounds", [] { fill<<<1, 2>>>(room(), -1); }},
      {"shared-overrun", "out of bounds", [] { check_pass(block, 8, 252); }},
      {"copy-overrun", "out of bounds", [] { fetch(room(), 65); }},
      {"misaligned", "misaligned", [] { fill<<<1, 1>>>(reinterpret_cast<int*>(room<char>() + 2)); }},
      {"host-pointer", "not device memory", [] { fill<<<1, 64>>>(host); }},
      {"device-pointer", "host code touched", [] { *static_cast<volatile int*>(room()) = 1; }},
      {"freed", "freed",
       [] {
         int* p = room();
         cudaFree(p);
         fill<<<1, 1>>>(p);
       }},
      {"ungranted-shared", "too much shared", [] { check_pass(block, 8, 49 << 10); }},
      {"excessive-shared", "too much shared", [] { grant(228 << 10); }},
      {"no-blocks", "a grid of 0", [] { fill<<<0, 1>>>(room()); }},
      {"large-block", "a block of", [] { fill<<<1, 1025>>>(room(1025)); }},
      {"foreign-memory", "belongs to device 0",
       [] {
         int* p = room();
         cudaSetDevice(1);
         fill<<<1, 1>>>(p);
       }},
      {"foreign-stream", "belongs to device 0",
       [] {
         auto s = new_stream();
         cudaSetDevice(1);
         fill<<<1, 1, 0, s>>>(room());
       }},
      {"old-card", "no code for",
       [] {
         cudaSetDevice(2);
         fill<<<1, 1>>>(room());
       }},
      {"unknown-instruction", "unsupported PTX", [] { unknown<<<1, 1>>>(room()); }},
  };
  for (const auto& one : cases) {
    if (count == 1) std::printf("%s %s\n", one.name, one.message);
    if (count > 1 && std::strcmp(words[1], one.name) == 0) one.run();
  }
  cudaDeviceSynchronize();
  return cudaGetLastError() != cudaSuccess;
}
