#pragma once

#include "kernels/lanes/elementary.hpp"
#include "kernels/system/factors.hpp"
#include "kernels/system/network/equation.hpp"

namespace weightscape::inline WS_TARGET {

template <class Lane, class Team>
struct LargeNetwork;

// Some diagonal blocks of a large network's Jacobian. D holds the slopes that factor out, and M the rest.
template <class Lane, class Team>
class NetworkFactors {
  using Network = LargeNetwork<Lane, Team>;

 public:
  WS_INLINE NetworkFactors(const Model& model, const BlockSelection& blocks, Arena& arena, Team team)
      : blocks_(blocks),
        team_(team),
        matrix_(arena.take<Lane>(is_formed(model) ? blocks.size * blocks.size : 0)),
        slopes_(arena.take<Lane>(is_formed(model) ? 3 * blocks.size : 0)) {}

  [[nodiscard]] WS_INLINE const BlockSelection& blocks() const { return blocks_; }

  [[nodiscard]] WS_INLINE Lane constant(const Network& network, int i, int j) const {
    return blocks_.in_one_block(i, j) ? network.constant(blocks_.variable(i), blocks_.variable(j))
                                      : Lane(0.0);
  }

  WS_INLINE void load(const Network& network) const {
    if (blocks_.is_contiguous() || network.model.network.linear) return;
    const int n = blocks_.size;
    for (int j = team_.rank(); j < n; j += team_.size()) {
      for (int i = 0; i < n; ++i) matrix_[j * n + i] = constant(network, i, j);
    }
    team_.sync();
  }

  WS_INLINE JacobianFactors<Lane> at(const Network& network, const Lane* slope) const {
    const bool activity = network.model.network.activity;
    if (!is_formed(network.model)) {
      const int first = blocks_.first;
      return {{&network.constant(first, first), network.size()},
              slope + first,
              network.depth + first,
              network.may_be_deep,
              activity};
    }
    form(network, slope);
    return {{matrix_, blocks_.size}, slopes_, slopes_ + blocks_.size, network.may_be_deep, activity};
  }

 private:
  // Otherwise the factors are the network's own weights and slopes.
  [[nodiscard]] WS_INLINE bool is_formed(const Model& model) const {
    return model.network.linear || !blocks_.is_contiguous();
  }

  // Splits the slopes between D and M.
  WS_OUTLINE void form(const Network& network, const Lane* slope) const {
    const NetworkForm& form = network.model.network;
    const int n = blocks_.size;
    Lane* within = slopes_ + 2 * n;
    for (int i = team_.rank(); i < n; i += team_.size()) {
      const int own = blocks_.variable(i);
      const bool out = form.factors_out[own] != 0;
      slopes_[i] = out ? slope[own] : Lane(1.0);
      slopes_[n + i] = out ? network.depth[own] : Lane(0.0);
      within[i] =
          out ? Lane(1.0)
              : slope[own] * bounded_power(network.depth[own], scale_floor<Lane> + 16 - Limits<Lane>::bias);
    }
    team_.sync();
    if (!form.linear) return;
    const bool activity = form.activity;
    for (int j = 0; j < n; ++j) {
      const Lane* weight = &network.constant(0, blocks_.variable(j));
      const Lane* linear = network.linear + (weight - network.weights);
      const auto entry = [&](int i, int row) {
        return jacobian_entry(within[activity ? j : i], weight[row], linear[row]);
      };
      Lane* column = matrix_ + j * n;
      if (blocks_.is_contiguous()) {
        for (int i = team_.rank(); i < n; i += team_.size()) column[i] = entry(i, blocks_.first + i);
      } else {
        for (int i = team_.rank(); i < n; i += team_.size())
          column[i] = blocks_.in_one_block(i, j) ? entry(i, blocks_.variable(i)) : Lane(0.0);
      }
    }
    team_.sync();
  }

  BlockSelection blocks_;
  Team team_;
  Lane* matrix_;
  Lane* slopes_;  // D's scales, its depths, and the slopes within M
};

}  // namespace weightscape::inline WS_TARGET
