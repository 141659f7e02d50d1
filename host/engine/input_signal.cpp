#include "host/engine/input_signal.hpp"

#include <algorithm>

#include "kernels/random.hpp"

namespace weightscape {

InputSignal::InputSignal(const Study& study, const Family& family, std::int64_t length)
    : input_(study.input),
      seed_(study.run.seed),
      width_(study.input || family.uses_time() ? family.shape().inputs : 0),
      with_time_(family.uses_time()) {
  for (int i = 0; i < family.size(); ++i) order_.push_back(family.original(i));
  if (width_ > 0 && length <= longest_window()) whole_ = make(0, length);
}

std::int64_t InputSignal::longest_window() const {
  constexpr std::int64_t most_values = 1 << 22;
  return width_ > 0 ? most_values / width_ : most_steps;
}

std::int64_t InputSignal::steps_per_launch(const SystemLaunch& launch, const Device& device,
                                           double step_cost) const {
  const LaunchBudget budget = device.launch_budget();
  // A device that is not filled takes as long as one that is.
  const std::int64_t slots =
      std::max(launch.points.count, budget.networks / (launch.kernel.in_registers() || launch.kernel.held
                                                           ? team_for(launch.model.size, launch.model.single)
                                                           : 32));
  const double affordable =
      budget.operations_in(launch.model.single) / (step_cost * static_cast<double>(slots));
  return static_cast<std::int64_t>(std::clamp(affordable, 1.0, static_cast<double>(longest_window())));
}

std::vector<double> InputSignal::make(std::int64_t from, std::int64_t to) const {
  const InputSpec none;
  const InputSpec& input = input_ ? *input_ : none;
  const int channels = input.channels;
  std::vector<double> result;
  result.reserve((to - from) * width_);
  std::vector<double> u(channels);
  for (std::int64_t t = from; t < to; ++t) {
    const Random random(seed_, Stream::input, t);
    for (int c = 0; c < channels; ++c) {
      if (input.signal == InputSpec::Signal::uniform) {
        u[c] = 2 * random.uniform(c).first - 1;
      } else if (input.signal == InputSpec::Signal::normal) {
        u[c] = random.normal(c).first;
      } else {  // the last iteration looks one step past the run, and uses nothing of it
        u[c] = t * channels < std::ssize(input.samples) ? input.samples[t * channels + c] : 0;
      }
    }
    if (input.weights.empty()) {
      result.insert(result.end(), u.begin(), u.end());
      if (with_time_) result.push_back(static_cast<double>(t));
      continue;
    }
    for (const int neuron : order_) {
      double sum = 0;
      for (int c = 0; c < channels; ++c) sum += input.weights[neuron * channels + c] * u[c];
      result.push_back(sum);
    }
  }
  return result;
}

const double* InputSignal::window(std::int64_t from, std::int64_t to, Workspace& workspace,
                                  std::vector<double>& storage) const {
  if (width_ == 0) return nullptr;
  if (to * width_ <= std::ssize(whole_))
    return workspace.put(whole_.data() + from * width_, (to - from) * width_);
  storage = make(from, to);
  return workspace.put(storage);
}

}  // namespace weightscape
