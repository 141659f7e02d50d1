#pragma once

// What the shape of a Jacobian says about its exponents.

#include <functional>
#include <vector>

namespace weightscape {

// Which entries may differ from zero.
using Pattern = std::vector<std::vector<bool>>;

// The largest sets of neurons in which each feeds every other, by however long a path.
std::vector<std::vector<int>> strong_components(const Pattern& pattern);

// How many exponents can be finite. It is the most neurons that disjoint feedback loops can cover: all other
// directions die out in a few steps.
int structural_rank(const Pattern& may_be_nonzero);

// How many of `vectors` tangent vectors outlive a run of n x n Jacobians, which next() gives column by
// column. A vector dies if it cancels to within rounding.
int numerical_rank(int n, int vectors, const std::function<std::vector<double>()>& next);

}  // namespace weightscape
