#pragma once

#include <memory>
#include <vector>

#include "kernels/device.hpp"

namespace weightscape {

struct GpuSurvey {
  std::vector<std::string> names;  // by device number
  std::string why_none;
};

GpuSurvey survey_gpus();
std::unique_ptr<Device> make_cuda_device(int number);

// The same back end built for Thrust's host system, where host threads stand in for a team. Only the tests
// link it.
std::unique_ptr<Device> make_emulated_cuda_device(int team_size);

}  // namespace weightscape
