#pragma once

// The system for which this file is being compiled. add_system, in cmake/systems.cmake, sets both macros.

#include WS_SYSTEM_HEADER
#include "kernels/dispatch.hpp"

namespace weightscape {

// Its name, which unlike its types is the same on every back end.
namespace systems {
struct WS_SYSTEM;
}  // namespace systems

inline namespace WS_TARGET {

template <template <class> class S>
OneVariant<S> variants_of();
template <class Variants>
Variants variants_of();

template <class Name>
struct Named;

template <>
struct Named<systems::WS_SYSTEM> {
  using Variants = decltype(variants_of<WS_SYSTEM>());
};

}  // namespace WS_TARGET
}  // namespace weightscape
