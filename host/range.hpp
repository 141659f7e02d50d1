#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace weightscape {

struct Range {
  std::int64_t first = 0, count = 0;

  [[nodiscard]] std::int64_t end() const { return first + count; }
};

// Calls visit with consecutive ranges that cover [0, count), each of at most `size`.
template <class Visit>
void for_each_range(std::int64_t count, std::int64_t size, const Visit& visit) {
  for (std::int64_t first = 0; first < count; first += size)
    visit(Range{first, std::min(size, count - first)});
}

inline std::vector<std::int64_t> numbers_from(std::int64_t first, std::int64_t count) {
  std::vector<std::int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

// Multiples of this, modulo the count, visit every number below it, and evenly from the first on.
inline std::int64_t visiting_stride(std::int64_t count) {
  auto stride = static_cast<std::int64_t>(0.6180339887 * static_cast<double>(count));
  while (std::gcd(stride, count) != 1) ++stride;
  return stride;
}

inline std::int64_t product(const std::vector<std::int64_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
}

}  // namespace weightscape
