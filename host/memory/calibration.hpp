#pragma once

#include "host/bank/resonator.hpp"
#include "host/device/devices.hpp"

namespace weightscape {

// Gives each unit whose tolerance is NaN the least at which its own prototype fires 999 times in 1,000.
// A caller who does this often can make the trials once.
void calibrate(const Resonator& resonator, Units& units, const Devices& devices, Control& control,
               const Trials* trials = nullptr, int chip = 0);
int calibration_count(const MemorySpec& memory);
Trials calibration_trials(const Resonator& resonator, std::size_t columns);
// The same on devices of its own, opened only if there is work. Returns their names.
std::string calibrate_on(const DeviceRequest& request, const Resonator& resonator, Units& units,
                         Control& control);

}  // namespace weightscape
