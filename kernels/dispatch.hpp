#pragma once

#include <type_traits>

#include "kernels/model/small_network.hpp"

namespace weightscape::inline WS_TARGET {

// Each kind of launch specialises this with two aliases: Small<Network> for networks in registers, and
// Large<Lane, Team>. Both name a class that is built from (launch, arena, team) and has run(batch).
// It also gives the least size of its networks, and how many SIMD registers of them to interleave. If it has
// may_stretch(launch), a wide CPU then runs Small at the stretched size too.
template <class Launch>
struct Kernels;

template <class Launch>
concept HasLoneKernel = Kernels<Launch>::runs_lone_networks;

template <class Launch>
concept HasStretchedKernel = requires { &Kernels<Launch>::may_stretch; };

template <class T>
struct Tag {
  using Type = T;
};

template <class Real, class BackEnd, class Launch, class Visitor>
void visit_size(const Launch& launch, const Visitor& visitor) {
  const auto visit_network = [&](auto network) {
    using Kernel = typename Kernels<Launch>::template Small<typename decltype(network)::Type>;
    visitor(Tag<Kernel>{}, Tag<typename decltype(network)::Type::Lane>{}, Tag<Alone>{});
  };
  if constexpr (has_wide_registers && !on_gpu && HasStretchedKernel<Launch>) {
    using Lane = typename BackEnd::template SmallLane<Real, 1>;
    if (launch.model.size == stretched_size && !launch.model.linear && Kernels<Launch>::may_stretch(launch))
      return visit_network(Tag<SmallNetwork<Lane, stretched_size, false>>{});
  }
  if (!launch.in_registers) {
    using Lane = typename BackEnd::template LargeLane<Real>;
    using Team = typename BackEnd::Team;
    if constexpr (BackEnd::runs_lone_networks && HasLoneKernel<Launch>) {
      if (launch.lone)
        return visitor(Tag<typename Kernels<Launch>::template Large<Real, Team>>{}, Tag<Real>{}, Tag<Team>{});
    }
    visitor(Tag<typename Kernels<Launch>::template Large<Lane, Team>>{}, Tag<Lane>{}, Tag<Team>{});
    return;
  }
  const auto visit_form = [&](auto size) {
    constexpr int n = decltype(size)::value;
    using Lane = typename BackEnd::template SmallLane<Real, Kernels<Launch>::registers(n)>;
    if (launch.model.linear) {
      visit_network(Tag<SmallNetwork<Lane, n, true>>{});
    } else {
      visit_network(Tag<SmallNetwork<Lane, n, false>>{});
    }
  };
  static_assert(small_size == 4);
  switch (launch.model.size) {
    case 1:
      return visit_form(Index<Kernels<Launch>::least_size>{});
    case 2:
      return visit_form(Index<2>{});
    case 3:
      return visit_form(Index<3>{});
    default:
      return visit_form(Index<4>{});
  }
}

// Calls visitor(Tag<Kernel>, Tag<Lane>, Tag<Team>) with the kernel that suits the launch.
template <class BackEnd, class Launch, class Visitor>
void visit_kernel(const Launch& launch, const Visitor& visitor) {
  if (launch.model.single) {
    visit_size<float, BackEnd>(launch, visitor);
  } else {
    visit_size<double, BackEnd>(launch, visitor);
  }
}

template <class BackEnd, class Launch>
Footprint measure_footprint(const Launch& launch) {
  Footprint footprint{};
  visit_kernel<BackEnd>(launch, [&](auto kernel, auto lane, auto team) {
    Arena arena(nullptr);
    [[maybe_unused]] const typename decltype(kernel)::Type unbound(launch, arena,
                                                                   typename decltype(team)::Type{});
    footprint = {lane_count<typename decltype(lane)::Type>, arena.used()};
  });
  return footprint;
}

}  // namespace weightscape::inline WS_TARGET
