#pragma once

// What every kernel is told, and which kernel it is.

#include "kernels/system/model.hpp"

namespace weightscape {

// Up to this size, the state and the tangent vectors fit in registers.
inline constexpr int small_size = 4;
// With a constant factor in the Jacobian, a spectrum of this size fits in a wide CPU's.
inline constexpr int wide_size = 5;

// A back end that has no kernel for the second or the fourth uses the third.
enum class Storage : std::uint8_t {
  registers,
  wide_registers,
  memory,
  rows,  // in memory, with a CPU's lanes running down the rows of one system. It changes no bits.
};

struct KernelChoice {
  Storage storage;
  int hint;

  [[nodiscard]] bool in_registers() const { return storage == Storage::registers; }
};

// What a job asks of its kernel.
struct KernelNeeds {
  enum class Tangents : std::uint8_t { none, quick, careful };

  Tangents tangents = Tangents::none;
  // An input, a test for escape at every step, or only part of a spectrum. A hinted loop has none of these.
  bool has_options = false;
  std::int64_t cells = INT64_MAX;
};

inline KernelChoice choose_kernel(const Model& model, const KernelNeeds& needs) {
  using enum KernelNeeds::Tangents;
  const int hint = needs.has_options || needs.tangents == careful ? no_hint : model.hint;
  if (model.size <= small_size && needs.tangents != careful) return {Storage::registers, hint};
  if (model.size == wide_size && needs.tangents == quick && model.jacobian.constant_factor)
    return {Storage::wide_registers, hint};
  // One or two large systems would leave most of a CPU's lanes empty.
  const bool few = needs.tangents != none && model.size > 12 && needs.cells <= (model.size >= 32 ? 2 : 1);
  return {few ? Storage::rows : Storage::memory, hint};
}

// Calls visit(Index<size>) for a size from Least to small_size.
template <int Least, class Visit>
void with_small_size(int size, const Visit& visit) {
  if constexpr (Least < small_size) {
    if (size > Least) return with_small_size<Least + 1>(size, visit);
  }
  visit(Index<Least>{});
}

// How a kernel groups systems into batches, and the memory that each batch needs.
struct Footprint {
  int lanes;
  std::size_t batch_bytes;
};

struct SystemLaunch {
  Model model;
  Points points;
  KernelChoice kernel;
  std::byte* memory;
  std::size_t batch_bytes;
  std::int64_t batches;
};

}  // namespace weightscape
