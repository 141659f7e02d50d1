#pragma once

#include "kernels/model/large_network.hpp"
#include "kernels/spectrum/elimination.hpp"
#include "kernels/spectrum/general_position.hpp"
#include "kernels/spectrum/launch.hpp"

namespace weightscape::inline WS_TARGET {

// The Jacobian is S M in the rate form and M S in the activity form. The diagonal S holds the slopes of the
// bare neurons, as scale * 2^depth.
template <class Lane>
struct JacobianFactors {
  Block<Lane> matrix;
  const Lane *scale, *depth;
};

// The diagonal blocks of a large network's Jacobian that a request names, as one matrix with zeros between
// them.
template <class Lane, class Team>
class JacobianBlocks {
  using Network = LargeNetwork<Lane, Team>;

 public:
  // `first` is the first neuron that a block could hold.
  WS_INLINE JacobianBlocks(const Model& model, const SpectrumRequest& request, int first, Arena& arena,
                           Team team)
      : request_(request),
        team_(team),
        first_(first),
        n_(request.computed == 0 ? 0 : request.size),
        gathered_(n_ > 0 && !is_contiguous(request, first, model)),
        matrix_(arena.take<Lane>(model.linear || gathered_ ? n_ * n_ : 0)),
        slopes_(arena.take<Lane>(model.linear || gathered_ ? 3 * n_ : 0)) {}

  [[nodiscard]] WS_INLINE int size() const { return n_; }

  [[nodiscard]] WS_INLINE Lane weight(const Network& network, int i, int j) const {
    return in_one_block(i, j) ? network.weight(neuron(i), neuron(j)) : Lane(0.0);
  }

  // Entry i of the vector from which column j of a frame starts. It lies within one block, and so stays
  // there.
  [[nodiscard]] WS_INLINE double start(int i, int j) const {
    return in_one_block(i, n_ + j) ? general_position(i, j) : 0;
  }

  // Without a linear part, M is constant.
  WS_INLINE void load(const Network& network) const {
    if (!gathered_ || network.model.linear) return;
    for (int j = team_.rank(); j < n_; j += team_.size()) {
      for (int i = 0; i < n_; ++i) matrix_[j * n_ + i] = weight(network, i, j);
    }
    team_.sync();
  }

  WS_INLINE JacobianFactors<Lane> at(const Network& network, const Lane* slope) const {
    if (!network.model.linear && !gathered_)
      return {{&network.weight(first_, first_), network.size()}, slope + first_, network.depth + first_};
    form(network, slope);
    return {{matrix_, n_}, slopes_, slopes_ + n_};
  }

 private:
  [[nodiscard]] WS_INLINE int neuron(int i) const { return gathered_ ? request_.neurons[i] : first_ + i; }
  [[nodiscard]] WS_INLINE bool in_one_block(int i, int j) const {
    return !gathered_ || request_.block_of[i] == request_.block_of[j];
  }

  // Splits the slopes between S and M.
  WS_OUTLINE void form(const Network& network, const Lane* slope) const {
    Lane* within = slopes_ + 2 * n_;
    for (int i = team_.rank(); i < n_; i += team_.size()) {
      const int own = neuron(i);
      const bool bare = network.model.bare[own] != 0;
      slopes_[i] = bare ? slope[own] : Lane(1.0);
      slopes_[n_ + i] = bare ? network.depth[own] : Lane(0.0);
      within[i] =
          bare ? Lane(1.0)
               : slope[own] * bounded_power(network.depth[own], scale_floor<Lane> + 16 - Limits<Lane>::bias);
    }
    team_.sync();
    if (!network.model.linear) return;
    const bool activity = network.model.activity;
    for (int j = 0; j < n_; ++j) {
      const Lane* weight = &network.weight(0, neuron(j));
      const Lane* linear = network.linear + (weight - network.weights);
      const auto entry = [&](int i, int row) {
        return mul_add(within[activity ? j : i], weight[row], linear[row]);
      };
      Lane* column = matrix_ + j * n_;
      if (gathered_) {
        for (int i = team_.rank(); i < n_; i += team_.size())
          column[i] = in_one_block(i, j) ? entry(i, neuron(i)) : Lane(0.0);
      } else {
        for (int i = team_.rank(); i < n_; i += team_.size()) column[i] = entry(i, first_ + i);
      }
    }
    team_.sync();
  }

  const SpectrumRequest& request_;
  Team team_;
  int first_, n_;
  bool gathered_;  // the request is not contiguous
  Lane* matrix_;
  Lane* slopes_;  // S's scales, its depths, and the slopes within M
};

}  // namespace weightscape::inline WS_TARGET
