#pragma once

// The Jacobian as a frame of tangent vectors takes it: a matrix in memory, times a diagonal one.

#include "kernels/lanes/matrix.hpp"
#include "kernels/system/system.hpp"

namespace weightscape::inline WS_TARGET {

// Some diagonal blocks of the Jacobian, as one matrix with zeros between them.
struct BlockSelection {
  int first, size;
  // Null for one block of all the variables from `first` on.
  const std::int16_t *variables, *block_of;

  [[nodiscard]] WS_INLINE bool is_contiguous() const { return variables == nullptr; }
  [[nodiscard]] WS_INLINE int variable(int i) const { return is_contiguous() ? first + i : variables[i]; }
  [[nodiscard]] WS_INLINE bool in_one_block(int i, int j) const {
    return is_contiguous() || block_of[i] == block_of[j];
  }
};

// J = D M, or M D if diagonal_first. D is scale * 2^depth, so that it can lie far below the smallest number.
template <class Lane>
struct JacobianFactors {
  Block<Lane> matrix;
  const Lane *scale, *depth;
  bool may_be_deep;  // otherwise every depth is 0
  bool diagonal_first;
};

// For a system in registers: M is all of J. A system's own `Factors` has the same functions, and also
// constant(system, i, j), which is M where the model says that it is constant.
template <System S>
class WholeMatrix {
  using Lane = typename S::Lane;

 public:
  WS_INLINE WholeMatrix(const Model& /*model*/, const BlockSelection& blocks, Arena& arena, Alone /*team*/)
      : blocks_(blocks),
        matrix_(arena.take<Lane>(blocks.size * blocks.size)),
        diagonal_(arena.take<Lane>(2 * blocks.size)) {}

  [[nodiscard]] WS_INLINE const BlockSelection& blocks() const { return blocks_; }

  WS_INLINE void load(const S& /*system*/) const {
    for (int i = 0; i < 2 * blocks_.size; ++i) diagonal_[i] = Lane(i < blocks_.size ? 1.0 : 0.0);
  }

  [[nodiscard]] WS_INLINE JacobianFactors<Lane> at(const S& system,
                                                   const typename S::Jacobian& jacobian) const {
    const auto whole = jacobian_matrix(system, jacobian);
    const int n = blocks_.size;
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i)
        matrix_[j * n + i] =
            blocks_.in_one_block(i, j) ? whole[blocks_.variable(i)][blocks_.variable(j)] : Lane(0.0);
    }
    return {{matrix_, n}, diagonal_, diagonal_ + n, false, false};
  }

 private:
  BlockSelection blocks_;
  Lane *matrix_, *diagonal_;
};

template <System S>
struct FactorsOf {
  using Type = WholeMatrix<S>;
};

template <System S>
  requires GivesFactors<S>
struct FactorsOf<S> {
  using Type = typename S::Factors;
};

}  // namespace weightscape::inline WS_TARGET
