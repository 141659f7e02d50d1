#pragma once

#include "kernels/device.hpp"

namespace weightscape {

// Runs a few cells through each family of kernels, and throws unless they agree with the portable CPU kernels
// and with an exact value.
void self_check(Device& device);

}  // namespace weightscape
