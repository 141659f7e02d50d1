#pragma once

// What a tangent method is asked for.

#include "kernels/system/model.hpp"

namespace weightscape {

// The exponents of some diagonal blocks of the Jacobian, or of its response part.
struct SpectrumRequest {
  int reported;       // exponents written for each cell
  int rank;           // how many the blocks' structure lets be finite
  int computed;       // tangent vectors
  int size;           // variables in the blocks
  int blocks;         // at most one for a system in registers
  unsigned outside;   // a bit for each variable of such a system that is not in the block
  bool may_decouple;  // zeros in the Jacobian could split a block into parts that do not feed each other
  // Null if the request is contiguous.
  const std::int16_t* variables;
  const std::int16_t* block_of;  // each of those variables, and then each tangent vector
  double* exponents;
  double* errors;
  std::int16_t* positive_count;
  double* growth;  // in nats: cell by reported exponent by block, or null
};

struct FrameOptions {
  bool quick;        // it may take short cuts, and ask for a careful one
  bool finds_zeros;  // an entry that cancels to within rounding becomes 0
  bool perturbs;     // after each segment, negligible entries are raised
};

struct TangentTask {
  const Model& model;
  const SpectrumRequest& request;
  int first;  // the first variable that a block could hold
  FrameOptions frame;
  std::int64_t steps;
};

inline namespace WS_TARGET {

// Whether the request is for one block of all the variables from `first` on.
WS_INLINE bool is_contiguous(const SpectrumRequest& request, int first, const Model& model) {
  return request.blocks == 1 && first + request.size == model.size;
}

}  // namespace WS_TARGET
}  // namespace weightscape
