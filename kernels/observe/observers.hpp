#pragma once

// The observers of every spectrum, and the fields of those that have some.

#include "kernels/observe/escape.hpp"
#include "kernels/observe/exact_cycle.hpp"
#include "kernels/observe/period.hpp"

namespace weightscape {

template <template <class> class Array>
using ObserverFields = FieldGroups<Array, PeriodFields>;

inline namespace WS_TARGET {

template <System S>
using Observers = ObserverList<Escape<S>, ExactCycle<S>, Period<S>>;

}  // namespace WS_TARGET
}  // namespace weightscape
