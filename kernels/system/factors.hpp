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

// M is all of J. A system's own `Factors` has the same functions, and also constant(system, i, j), which is M
// where the model says that it is constant. One in memory that has none keeps J column by column.
template <System S>
class WholeMatrix {
  using Lane = typename S::Lane;

 public:
  WS_INLINE WholeMatrix(const Model& /*model*/, const BlockSelection& blocks, Arena& arena,
                        typename S::Team team)
      : blocks_(blocks),
        team_(team),
        matrix_(arena.take<Lane>(is_in_place() ? 0 : blocks.size * blocks.size)),
        diagonal_(arena.take<Lane>(2 * blocks.size)) {}

  [[nodiscard]] WS_INLINE const BlockSelection& blocks() const { return blocks_; }

  WS_INLINE void load(const S& /*system*/) const {
    for (int i = team_.rank(); i < 2 * blocks_.size; i += team_.size())
      diagonal_[i] = Lane(i < blocks_.size ? 1.0 : 0.0);
  }

  [[nodiscard]] WS_INLINE JacobianFactors<Lane> at(const S& system,
                                                   const typename S::Jacobian& jacobian) const {
    const int n = blocks_.size;
    if constexpr (in_memory<S>) {
      const Block<Lane> own{jacobian + blocks_.first * (system.size() + 1), system.size()};
      if (is_in_place()) return {own, diagonal_, diagonal_ + n, false, false};
    }
    const auto entry = entries_of(system, jacobian);
    for (int j = team_.rank(); j < n; j += team_.size()) {
      for (int i = 0; i < n; ++i)
        matrix_[j * n + i] =
            blocks_.in_one_block(i, j) ? entry(blocks_.variable(i), blocks_.variable(j)) : Lane(0.0);
    }
    team_.sync();
    return {{matrix_, n}, diagonal_, diagonal_ + n, false, false};
  }

 private:
  [[nodiscard]] WS_INLINE bool is_in_place() const { return in_memory<S> && blocks_.is_contiguous(); }

  BlockSelection blocks_;
  typename S::Team team_;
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
