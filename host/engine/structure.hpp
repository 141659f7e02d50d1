#pragma once

#include <vector>

namespace weightscape {

// How many exponents of a Jacobian can be finite, given only which of its entries may differ from zero.
// It is the most neurons that disjoint feedback loops can cover: all other directions die out in a few steps.
int structural_rank(const std::vector<std::vector<bool>>& may_be_nonzero);

}  // namespace weightscape
