#pragma once

#include <memory>

#include "kernels/cpu/cpu_device.hpp"

namespace weightscape {

// Runs a few cells through each family of kernels, and throws unless they agree with the portable CPU kernels
// and with an exact value.
void self_check(Device& device);

// The same device, which checks each kernel against the reference's when the process first launches it there.
// The exact value is checked at once.
std::unique_ptr<Device> with_self_check(std::unique_ptr<Device> device, InstructionSet reference);

}  // namespace weightscape
