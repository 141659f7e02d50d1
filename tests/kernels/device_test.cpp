#include "host/bank/resonator.hpp"
#include "host/device/self_check.hpp"
#include "host/formula/parser.hpp"
#include "host/orbit/orbits.hpp"
#include "host/orbit/receiver.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

Study short_study(const NetworkShape& shape, bool single) {
  std::mt19937_64 random(shape.size);
  Study study = random_study(shape, random);
  study.run.single = single;
  study.run.transient = study.run.steps = 4;
  study.run.exponents = std::min(shape.size, 5);
  MemorySpec& memory = study.memory.emplace();
  memory.inputs = {"p"};
  memory.low = {-1};
  memory.high = {1};
  memory.presentation = 4;
  study.receiver.emplace().trials = 1;
  return study;
}

void launch_every_kind(const Study& study, Device& device) {
  Control control;
  const PointSet points{2, {0.1, 0.5}};
  SpectrumEngine(study).compute(device, points, control);
  OrbitEngine(study).last_states(device, points, control);
  if (study.network.drive.empty()) return;
  ReceiverTrials(study, {"p"}).measure(device, points, control);
  const Resonator resonator(study);
  resonator.recall(device, {points, {0, 0}, {}}, resonator.transmit(device, points, numbers_from(0, 2)), {},
                   control);
  resonator.compare(device, points, numbers_from(0, 2), points, resonator.make_trials(Purpose::clusters, 2),
                    control, [](std::int64_t /*pair*/, std::span<double> /*errors*/) {});
}

class Launches : public BackEndTest {
 protected:
  // Five neurons have their own method on a wide CPU.
  static InstructionSet reference() {
    return GetParam().starts_with("avx") ? InstructionSet::avx2 : InstructionSet::portable;
  }
};

TEST_P(Launches, EveryKernelPassesItsFirstUseCheck) {
  const std::unique_ptr<Device> checked = with_self_check(std::move(devices[0]), reference());
  for (const int size : {1, 2, 3, 4, 5, 13, 33}) {
    for (int variant = 0; variant < (size <= 5 ? 4 : 2); ++variant) {
      const bool single = variant % 2 == 1;
      const NetworkShape shape{size,
                               variant == 2,
                               variant >= 2,
                               {variant % 3 == 0 ? Activation::tanh : Activation::tent},
                               1,
                               size == 1 ? std::vector<int>{} : std::vector{0}};
      EXPECT_NO_THROW(launch_every_kind(short_study(shape, single), *checked)) << size << " " << variant;
    }
  }
}

TEST_P(Launches, EveryKernelOfEquationsPassesItToo) {
  const std::unique_ptr<Device> checked = with_self_check(std::move(devices[0]), reference());
  for (const int size : {1, 2, 3, 4, 6}) {
    for (const bool single : {false, true}) {
      Study study =
          short_study({.size = size, .drive = size == 1 ? std::vector<int>{} : std::vector{0}}, single);
      study.network.formulas.assign(size,
                                    std::make_shared<const Expression>(parse_expression("atan(u)", {}, "u")));
      EXPECT_NO_THROW(launch_every_kind(study, *checked)) << size << " " << single;
    }
  }
}

TEST_P(Launches, AJobGetsTheCheckWhereNoMachineHasTestedTheKernels) {
  const Devices opened = open_devices({GetParam() == "gpu" ? "cuda:0" : "cpu:" + GetParam(), 1}, {}, control);
  EXPECT_EQ(dynamic_cast<DeviceWrapper*>(opened[0].get()) != nullptr,
            GetParam() == "gpu" || GetParam() == "avx512");
}

TEST_P(Launches, SlicesMergeIntoTheFirst) {
  constexpr int presentations = 3;
  for (const int slices : {1, 2, 1100}) {
    std::vector<Match> matches;
    for (int slice = 0; slice < slices; ++slice) {
      for (int p = 0; p < presentations; ++p) {
        const double error = std::abs(slice - p * (slices - 1) / 2);
        matches.push_back({error, 1, slice, slice, p, slice == slices - 1 && p == 1});
      }
    }
    Workspace workspace(device());
    Match* on_device = workspace.put_copy(matches.data(), std::ssize(matches));
    device().merge_slices(on_device, slices, presentations);
    workspace.get(matches.data(), on_device, presentations);
    for (int p = 0; p < presentations; ++p) {
      EXPECT_EQ(matches[p].best_unit, p * (slices - 1) / 2);
      EXPECT_EQ(matches[p].winner, 0);
      EXPECT_EQ(matches[p].fired, p * slices);
      EXPECT_EQ(matches[p].own_fired, p == 1);
    }
  }
}

ON_EVERY_BACK_END_AND_INTERPRETER(Launches);

// Its kernel for one kind of launch, at one size, takes the wrong rows of parameters.
class OneBadKernel final : public DeviceWrapper {
 public:
  OneBadKernel(Device& device, std::size_t kind, int size)
      : DeviceWrapper(device), kind_(kind), size_(size) {}

  [[nodiscard]] std::string name() const override { return text("bad kernel {} {}", kind_, size_); }
  void run(const AnyLaunch& any) override {
    AnyLaunch changed = any;
    const std::vector<double> wrong(100, 0.5);
    std::visit(
        [&](SystemLaunch& launch) {
          if (any.index() == kind_ && launch.model.size == size_) launch.points.values = wrong.data();
        },
        changed);
    DeviceWrapper::run(changed);
  }

 private:
  std::size_t kind_;
  int size_;
};

TEST(FirstUseCheck, CatchesAFaultInJustTheKernelThatAJobUses) {
  const auto study = [](int size) {
    return short_study({size, false, true, {Activation::tanh}, 1, {0}}, false);
  };
  for (std::size_t kind = 0; kind < std::variant_size_v<AnyLaunch>; ++kind) {
    for (const int size : {4, 9}) {
      const std::unique_ptr<Device> cpu = open_back_end("portable");
      const std::unique_ptr<Device> checked =
          with_self_check(std::make_unique<OneBadKernel>(*cpu, kind, size), InstructionSet::portable);
      EXPECT_NO_THROW(launch_every_kind(study(2), *checked));
      EXPECT_THROW(launch_every_kind(study(size), *checked), std::runtime_error) << kind << " " << size;
    }
  }
}

TEST(FirstUseCheck, RaisesNoFalseAlarmForLargeNetworks) {
  const std::unique_ptr<Device> checked = with_self_check(make_cpu_device(), InstructionSet::portable);
  for (const int size : {6, 7, 8, 10, 12, 13, 16, 17, 31, 64, 256}) {
    for (int variant = 0; variant < 16; variant += size < 64 ? 1 : 5) {
      const NetworkShape shape{size,
                               (variant & 1) != 0,
                               (variant & 2) != 0,
                               {(variant & 4) != 0 ? Activation::tent : Activation::tanh},
                               1,
                               {0}};
      EXPECT_NO_THROW(launch_every_kind(short_study(shape, variant >= 8), *checked))
          << size << " " << variant;
    }
  }
}

}  // namespace
}  // namespace weightscape
