#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "kernels/cpu/entry.hpp"
#include "kernels/device.hpp"

namespace weightscape {

// Those that this processor runs, fastest first.
std::vector<InstructionSet> usable_instruction_sets();
std::string_view name_of(InstructionSet set);

// A device that computes on the calling thread.
std::unique_ptr<Device> make_cpu_device(InstructionSet set = usable_instruction_sets().front());

}  // namespace weightscape
