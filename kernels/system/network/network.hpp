#pragma once

#include "kernels/system/launch.hpp"
#include "kernels/system/network/large_network.hpp"
#include "kernels/system/network/small_network.hpp"

namespace weightscape::inline WS_TARGET {

// The variants in which networks of weights are compiled. See OneVariant.
struct Network {
  static constexpr int widening = 1;
  template <class Lane, class Team>
  using General = LargeNetwork<Lane, Team>;
  template <class Lane>
  using Wide = SmallNetwork<Lane, wide_size, false>;

  template <template <int> class LaneFor, int LeastSize, class Visitor>
  static void visit_small(const Model& model, const Visitor& visitor) {
    with_small_size<LeastSize>(model.size, [&](auto size) {
      constexpr int n = decltype(size)::value;
      if (model.network.linear) {
        visitor(Tag<SmallNetwork<LaneFor<n>, n, true>>{});
      } else {
        visitor(Tag<SmallNetwork<LaneFor<n>, n, false>>{});
      }
    });
  }
};

}  // namespace weightscape::inline WS_TARGET
