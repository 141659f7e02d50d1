#pragma once

#include <cstdint>

#include "kernels/portability.hpp"

namespace weightscape::inline WS_TARGET {

// Entry (i, j) of the frame from which tangent vectors start. Its size is in [1/4, 1), and it follows no
// pattern, so that no subspace that a network could single out holds a column.
WS_INLINE constexpr double general_position(int i, int j) {
  std::uint32_t h = static_cast<std::uint32_t>(i * 256 + j + 1) * 0x9E3779B9U;
  h = (h ^ (h >> 16U)) * 0x85EBCA6BU;
  h = (h ^ (h >> 13U)) * 0xC2B2AE35U;
  h ^= h >> 16U;
  const double size = 0.25 + 0.75 * (h >> 8U) / 16777216.0;
  return (h & 1U) != 0 ? size : -size;
}

}  // namespace weightscape::inline WS_TARGET
