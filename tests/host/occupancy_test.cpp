// How full the jobs keep an H100, at their default sizes. A CPU computes what the card would be given.

#include "host/design/campaign.hpp"
#include "host/file/result.hpp"
#include "host/job/runner.hpp"
#include "host/map/map.hpp"
#include "host/memory/calibration.hpp"
#include "host/memory/capacity.hpp"
#include "host/memory/lattice.hpp"
#include "host/memory/recall.hpp"
#include "host/memory/storage_set.hpp"
#include "host/output/file_job.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cuda/cuda_device.hpp"
#include "kernels/team.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

constexpr int processors = 132;

// In steps of a network.
struct Work {
  std::atomic<double> all = 0, filling = 0;
};

struct Shape {
  std::int64_t threads, steps;
};

class ModelOfH100 final : public DeviceWrapper {
 public:
  ModelOfH100(std::unique_ptr<Device> cpu, Work& work)
      : DeviceWrapper(*cpu), cpu_(std::move(cpu)), work_(work) {}

  [[nodiscard]] LaunchBudget launch_budget() const override {
    return launch_budget_of({"", "", processors, 1}, std::size_t{79} << 30U);
  }

  // A recall is sliced by the lanes, of which a card's thread has one.
  [[nodiscard]] Footprint footprint(const AnyLaunch& launch) const override {
    const Footprint own = cpu_->footprint(launch);
    return {std::holds_alternative<RecallLaunch>(launch) ? 1 : own.lanes, own.batch_bytes};
  }

  void run(const AnyLaunch& any) override {
    const Shape shape = std::visit([](const auto& launch) { return shape_of(launch); }, any);
    work_.all += static_cast<double>(shape.steps);
    if (shape.threads > (processors - 1) * block_threads) work_.filling += static_cast<double>(shape.steps);
    const auto* recall = std::get_if<RecallLaunch>(&any);
    if (recall == nullptr) return cpu_->run(any);
    // The CPU's lanes would straddle the card's ranges of units, so it takes them all at once.
    RecallLaunch whole = *recall;
    whole.end_unit = whole.points.count;
    if (whole.first_unit == 0) cpu_->run(whole);
  }

 private:
  static Shape shape_of(const auto& launch) {
    return {launch.points.count, launch.points.count * (launch.to - launch.from)};
  }
  static Shape shape_of(const TransmitLaunch& launch) {
    return {launch.points.count, launch.points.count * launch.presentation.period};
  }
  static Shape shape_of(const PairLaunch& launch) {
    return {launch.points.count * ((launch.trials + launch.group_size - 1) / launch.group_size),
            2 * launch.points.count * launch.trials * launch.presentation.period};
  }
  static Shape shape_of(const RecallLaunch& launch) {
    return {launch.batches,
            (launch.end_unit - launch.first_unit) * launch.presentations * launch.presentation.period};
  }

  std::unique_ptr<Device> cpu_;
  Work& work_;
};

class Occupancy : public ::testing::Test {
 protected:
  Occupancy() {
    for (int stream = 0; stream < 3; ++stream)
      card.push_back(std::make_unique<ModelOfH100>(make_cpu_device(), work));
  }

  // The share of the work in launches that give every processor a block.
  double filling_share() {
    const double share = work.filling / work.all;
    RecordProperty("filling_share", text("{:.3f}", share));
    return share;
  }

  static Study paper(const Names& settings = {}) {
    return read_study_file(WEIGHTSCAPE_EXAMPLES "/paper.toml", settings);
  }

  Work work;
  Devices card;
  Control control;
};

TEST_F(Occupancy, Map) {
  run_in_memory(map_job(paper(), control), card, control);
  EXPECT_GT(filling_share(), 0.9);
}

TEST_F(Occupancy, StorageSet) {
  const TemporaryFolder folder;
  run_to_file(map_job(paper({"run.frozen_drive=[]"}), control), {folder / "map.h5"}, {"cpu"}, control);
  const Result map(folder / "map.h5");
  static_cast<void>(StorageSet(map, {}, {}).find(card, control));
  EXPECT_GT(filling_share(), 0.9);
}

TEST_F(Occupancy, CalibrationOfAFewUnits) {
  const Resonator resonator(paper({"memory.tolerance=auto"}));
  Units units = units_of(LatticeBox(paper({})).points({4, 4}), resonator.memory());
  calibrate(resonator, units, card, control);
  EXPECT_GT(filling_share(), 0.9);
}

TEST_F(Occupancy, Recall) {
  Bank bank;
  bank.study = paper();
  bank.units = units_of(LatticeBox(bank.study).points({20, 20}), *bank.study.memory);
  Patterns patterns;
  patterns.points = bank.units.prototypes;
  run_in_memory(recall_job(bank, patterns, {}), card, control);
  EXPECT_GT(filling_share(), 0.9);
}

TEST_F(Occupancy, Capacity) {
  run_in_memory(capacity_job(paper(), control), card, control);
  EXPECT_GT(filling_share(), 0.9);
}

TEST_F(Occupancy, DesignCampaign) {
  DesignSpace space;
  space.neurons = 3;
  space.inputs = 2;
  space.wires = 7;
  space.activations = {Activation::tent, Activation::sin,   Activation::tanh,
                       Activation::clip, Activation::gauss, Activation::logistic};
  Engine random(1);
  run_campaign(Guide(paper(), space, Goal::capacity, card, control), space, {}, random, [] {});
  EXPECT_GT(filling_share(), 0.9);
}

}  // namespace
}  // namespace weightscape
