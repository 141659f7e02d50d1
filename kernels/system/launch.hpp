#pragma once

// What every kernel is told, and which kernel it is.

#include "kernels/system/model.hpp"

namespace weightscape {

// Up to this size, the state and the tangent vectors fit in registers.
inline constexpr int small_size = 4;
// With a constant factor in the Jacobian, a spectrum of this size fits in a wide CPU's.
inline constexpr int wide_size = 5;

// A few of a GPU's threads can hold a matrix of up to 32 rows in their registers, padded to one of a few
// lengths.
inline constexpr int most_held = 32;
inline constexpr std::size_t held_alignment = 16;

// 0 if the size is too large.
WS_INLINE constexpr int held_length(int size) {
  return size <= 6 ? size : size <= 12 ? size + size % 2 : size <= most_held ? (size + 7) / 8 * 8 : 0;
}

WS_INLINE constexpr int least_held_size(int length) {
  int size = length;
  while (held_length(size - 1) == length) --size;
  return size;
}

// The fewest threads that need no more than 144 registers each for it.
WS_INLINE constexpr int held_team(int length, bool single) {
  int threads = 1;
  while (length * length * (single ? 1 : 2) > 144 * threads) threads *= 2;
  return threads;
}

// How many of a GPU's threads share one system's spectra, at least.
inline int team_for(int size, bool single) {
  return size <= small_size ? 1 : held_length(size) > 0 ? held_team(held_length(size), single) : 32;
}

// A back end that has no kernel for the second or the fourth uses the third.
enum class Storage : std::uint8_t {
  registers,
  wide_registers,
  memory,
  rows,  // in memory, with a CPU's lanes running down the rows of one system. It changes no bits.
};

struct KernelChoice {
  Storage storage;
  bool held;  // on a GPU, in place of that storage: see network/held_network.hpp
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
  // It is a network's, each spectrum is of one block that runs to the last neuron, and no zeros are sought.
  bool plain_frames = false;
};

inline KernelChoice choose_kernel(const Model& model, const KernelNeeds& needs) {
  using enum KernelNeeds::Tangents;
  const int hint = needs.has_options || needs.tangents == careful ? no_hint : model.hint;
  if (model.size <= small_size && needs.tangents != careful) return {Storage::registers, false, hint};
  const bool held =
      model.size > small_size && held_length(model.size) > 0 && needs.plain_frames && !model.network.linear;
  if (model.size == wide_size && needs.tangents == quick && model.jacobian.constant_factor)
    return {Storage::wide_registers, held, hint};
  // One or two large systems would leave most of a CPU's lanes empty.
  const bool few = needs.tangents != none && model.size > 12 && needs.cells <= (model.size >= 32 ? 2 : 1);
  return {few ? Storage::rows : Storage::memory, held, hint};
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
