#include "host/calls/calls.hpp"
#include "host/device/cores.hpp"
#include "host/device/self_check.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cuda/cuda_device.hpp"

namespace weightscape::calls {

api::Summary devices() {
  Names passed;
  Names failed;
  const auto check = [&](const std::function<std::unique_ptr<Device>()>& make) {
    try {
      const std::unique_ptr<Device> device = make();
      self_check(*device);
      passed.push_back(device->name());
    } catch (const std::exception& failure) {
      failed.emplace_back(failure.what());
    }
  };
  const GpuSurvey survey = survey_gpus();
  for (int number = 0; number < std::ssize(survey.cards); ++number)
    check([&] { return make_cuda_device(number); });
  for (const InstructionSet set : usable_instruction_sets()) check([&] { return make_cpu_device(set); });
  api::Summary summary;
  summary.add("passed_self_check", passed);
  summary.add("failed_self_check", failed);
  summary.add("threads", std::int64_t{granted_cores()});
  summary.add("gpus", std::ssize(survey.cards));
  if (survey.cards.empty()) summary.add("no_gpu_because", survey.why_none);
  return summary;
}

}  // namespace weightscape::calls
