#pragma once

#include <memory>
#include <vector>

#include "kernels/device.hpp"

namespace weightscape {

// What is known of a card before it is started.
struct Gpu {
  std::string name;  // as --device takes it, and then its model in brackets
  std::string uuid;  // the same in every process, unlike its number
  int processors;
  double double_cost;  // see LaunchBudget
};

struct GpuSurvey {
  std::vector<Gpu> cards;  // by device number
  std::string why_none;
};

GpuSurvey survey_gpus();
std::unique_ptr<Device> make_cuda_device(int number);

inline LaunchBudget launch_budget_of(const Gpu& card, std::size_t free_bytes) {
  // A card has several streams, and each keeps the largest buffers of every kind of launch.
  const std::size_t bytes = min(free_bytes / 16, std::size_t{4} << 30U);
  const std::int64_t processors = card.processors;
  return {5e9 * card.processors, bytes, 1024 * processors, 256 * processors, card.double_cost};
}

}  // namespace weightscape
