#include "host/memory/receiver.hpp"

#include "host/file/result.hpp"
#include "kernels/random.hpp"

namespace weightscape {
namespace {

// Both are shares of the size of the state. Bursts may amplify the noise a millionfold.
constexpr double faint_noise = 1e-9;
constexpr double close = 1e-3;
constexpr int noise_length = 1 << 14;

// Faint noise is below single precision's rounding.
const Study& in_double(Study& study) {
  study.run.single = false;
  return study;
}

// It covers the map's own steps. The receiver starts halfway through the transient, and is given the first
// half of the measured steps as well to lock.
ReceiverLaunch plan_for(const Study& study, const Family& family) {
  ReceiverLaunch plan{};
  plan.in_registers = family.size() <= small_size;
  plan.switch_on = study.run.transient / 2;
  plan.settled = study.run.transient + study.run.steps / 2;
  plan.to = study.run.transient + study.run.steps;
  plan.noise_length = noise_length;
  return plan;
}

}  // namespace

ReceiverTest::ReceiverTest(Study study)
    : family_(in_double(study)), plan_(plan_for(study, family_)), input_(study, family_, plan_.to) {
  for (int i = 0; i < noise_length; ++i)
    noise_.push_back(faint_noise * Random(study.run.seed, Stream::receiver_noise, i).normal(0).first);
}

std::vector<bool> ReceiverTest::locks(Device& device, const PointSet& points, Control& control) const {
  Workspace shared(device);
  ReceiverLaunch launch = plan_;
  launch.model = family_.upload(shared);
  launch.noise = shared.put(noise_);
  std::vector<double> gaps(points.count);
  std::vector<double> input_storage;
  for_each_range(points.count, networks_at_once(launch, device), [&](Range cells) {
    Workspace workspace(device);
    launch.points = {workspace.put(points.row(cells.first).data(), cells.count * launch.model.parameters),
                     cells.count};
    launch.worst_gap = workspace.reserve<double>(cells.count);
    reserve_batches(launch, device, workspace);
    for_each_range(plan_.to, input_.steps_per_launch(launch, device, 2 * family_.step_cost()),
                   [&](Range steps) {
                     control.check();
                     Workspace window(device);
                     launch.from = steps.first;
                     launch.to = steps.first + steps.count;
                     launch.input = input_.window(launch.from, launch.to, window, input_storage);
                     device.run(launch);
                   });
    workspace.get(&gaps[cells.first], launch.worst_gap, cells.count);
  });
  std::vector<bool> locked;
  for (const double gap : gaps) locked.push_back(gap < close);
  return locked;
}

}  // namespace weightscape
