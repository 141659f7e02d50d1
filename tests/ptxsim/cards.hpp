#pragma once

// From the CUDA Programming Guide's table of compute capabilities, and the cards' data sheets.

#include <cstddef>
#include <string_view>

namespace ptxsim {

struct Card {
  std::string_view key, name;
  int capability, processors, mebibytes, threads_per_processor, blocks_per_processor;
  int singles_per_double;  // in speed
  std::size_t shared_per_processor, shared_opt_in, shared_reserved;
};

inline constexpr std::size_t kib = 1024, default_shared = 48 * kib;
inline constexpr int registers_per_block = 65536, most_parameter_bytes = 32764;

inline constexpr Card cards[] = {
    {"h100", "Simulated H100", 90, 132, 80 << 10, 2048, 32, 2, 228 * kib, 227 * kib, kib},
    {"a100", "Simulated A100", 80, 108, 40 << 10, 2048, 32, 2, 164 * kib, 163 * kib, kib},
    {"rtx4090", "Simulated RTX 4090", 89, 128, 24 << 10, 1536, 24, 64, 100 * kib, 99 * kib, kib},
    {"t4", "Simulated T4", 75, 40, 15 << 10, 1024, 16, 32, 64 * kib, 64 * kib, 0},
    {"p100", "Simulated P100", 60, 56, 16 << 10, 2048, 32, 2, 64 * kib, 48 * kib, 0},
    // It splits small jobs into several launches.
    {"tiny", "Simulated tiny card", 80, 1, 2, 2048, 32, 2, 64 * kib, 63 * kib, kib},
};

}  // namespace ptxsim
