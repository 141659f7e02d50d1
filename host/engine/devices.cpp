#include "host/engine/devices.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <mutex>
#include <set>

#include "host/engine/self_check.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cuda/cuda_device.hpp"

namespace weightscape {
namespace {

// One core does this many in about the time that a GPU takes to start.
constexpr double operations_worth_a_gpu = 1e10;
// While one stream computes, the others' tiles are prepared, copied and written.
constexpr int streams_per_gpu = 3;

Devices open_cpu(const std::string& set_name, const DeviceRequest& request) {
  const std::vector<InstructionSet> sets = usable_instruction_sets();
  const auto set = set_name.empty() ? sets.begin() : std::ranges::find(sets, set_name, name_of);
  if (set == sets.end()) {
    Names names;
    for (const InstructionSet usable : sets) names.emplace_back(name_of(usable));
    refuse("--device cpu:{}: this processor has no such instruction set. It has: {}.", set_name,
           joined(names));
  }
  Devices devices(request.threads > 0 ? request.threads : granted_cores(request.sharing_cores));
  std::ranges::generate(devices, [&] { return make_cpu_device(*set); });
  return devices;
}

std::vector<int> gpu_numbers(const std::string& list, const DeviceRequest& request, int count) {
  std::vector<int> numbers;
  for (int number = 0; list.empty() && number < count; ++number) numbers.push_back(number);
  for (const std::string& word : list.empty() ? Names{} : split(list, ',')) {
    const double number = parse_number(word).value_or(-1);
    if (!(number >= 0 && number < count) || number != std::floor(number)) {
      refuse("--device {}: there is no GPU '{}'. They count from 0 to {}.", request.device, word, count - 1);
    }
    if (std::ranges::count(numbers, number) == 0) numbers.push_back(static_cast<int>(number));
  }
  return share_of_gpus(numbers, request.local_rank, request.local_ranks);
}

Devices open_gpus(const std::vector<int>& numbers) {
  static std::mutex mutex;
  static std::set<int> checked;
  const std::scoped_lock lock(mutex);
  Devices devices;
  for (const int number : numbers) {
    for (int stream = 0; stream < streams_per_gpu; ++stream) devices.push_back(make_cuda_device(number));
    if (!checked.contains(number)) self_check(*devices.back());
    checked.insert(number);
  }
  return devices;
}

Devices open_automatically(const DeviceRequest& request, double operations, const Control& control) {
  std::string reason = "the job is too small to repay starting a GPU";
  if (operations >= operations_worth_a_gpu) {
    const GpuSurvey survey = survey_gpus();
    reason = survey.why_none;
    try {
      if (!survey.names.empty()) {
        Devices gpus = open_gpus(gpu_numbers("", request, static_cast<int>(survey.names.size())));
        control.note(text("using {}, which passed the self-check", describe(gpus)));
        return gpus;
      }
    } catch (const std::exception& failure) {
      reason = failure.what();
    }
  }
  Devices cores = open_cpu("", request);
  control.note(text("using {} on {} thread{}, because {}", describe(cores), cores.size(),
                    cores.size() == 1 ? "" : "s", reason));
  return cores;
}

}  // namespace

std::vector<int> share_of_gpus(const std::vector<int>& numbers, int local_rank, int local_ranks) {
  std::vector<int> share;
  for (std::size_t i = local_rank % numbers.size(); i < numbers.size(); i += local_ranks)
    share.push_back(numbers[i]);
  return share;
}

int granted_cores(int sharing) {
  std::array<cpu_set_t, 16> mask{};
  double cores =
      sched_getaffinity(0, sizeof mask, mask.data()) == 0 ? CPU_COUNT_S(sizeof mask, mask.data()) : 1;
  double quota = 0;
  double period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)
    cores = std::min(cores, std::ceil(quota / period));
  cores /= sharing;
  if (const char* slurm = std::getenv("SLURM_CPUS_PER_TASK"))
    cores = std::min(cores, parse_number(slurm).value_or(cores));
  return static_cast<int>(std::max(1.0, cores));
}

Devices open_devices(const DeviceRequest& request, const Workload& workload, const Control& control) {
  const std::string device = lower_case(request.device);
  const std::size_t colon = device.find(':');
  const std::string kind = device.substr(0, colon);
  const std::string detail = colon == std::string::npos ? "" : device.substr(colon + 1);
  if (device == "auto") return open_automatically(request, workload.operations, control);
  if (kind == "cpu") return open_cpu(detail, request);
  if (kind != "cuda") refuse("--device {}: use auto, cpu, cpu:SET, cuda or cuda:N,N,...", request.device);
  const GpuSurvey survey = survey_gpus();
  if (survey.names.empty())
    refuse("--device {}: no GPU can be used, because {}. Use --device cpu or auto.", request.device,
           survey.why_none);
  return open_gpus(gpu_numbers(detail, request, static_cast<int>(survey.names.size())));
}

std::string describe(const Devices& devices) {
  std::set<std::string> names;
  for (const auto& device : devices) names.insert(device->name());
  return joined(names);
}

}  // namespace weightscape
