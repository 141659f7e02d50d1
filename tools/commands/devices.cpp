#include "host/device/cores.hpp"
#include "host/device/self_check.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cuda/cuda_device.hpp"
#include "tools/command.hpp"

namespace weightscape {

Command devices_command(Session& /*session*/) {
  const auto run = [] {
    Report report;
    Names passed;
    Names failed;
    const auto check = [&](const std::function<std::unique_ptr<Device>()>& make) {
      try {
        const std::unique_ptr<Device> device = make();
        self_check(*device);
        passed.push_back(device->name());
      } catch (const std::exception& failure) {
        failed.emplace_back(failure.what());
        report.exit_status = 1;
      }
    };
    const GpuSurvey survey = survey_gpus();
    for (int number = 0; number < std::ssize(survey.cards); ++number)
      check([&] { return make_cuda_device(number); });
    for (const InstructionSet set : usable_instruction_sets()) check([&] { return make_cpu_device(set); });
    report.add("passed_self_check", passed);
    report.add("failed_self_check", failed);
    report.add("threads", std::int64_t{granted_cores()});
    report.add("gpus", std::ssize(survey.cards));
    if (survey.cards.empty()) report.add("no_gpu_because", survey.why_none);
    return report;
  };
  return {"devices",
          "What can compute here, each with a self-check",
          "Each name that it prints, up to any bracket, is a value for --device. The exit status is 1 if a "
          "check fails.",
          {},
          run};
}

}  // namespace weightscape
