// A GPU's teams that hold a network's weights, against the CPU's frame.

#include "kernels/cpu/cpu_device.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

// Counts the launches that are held, ends one after every segment, and gives five neurons a frame on any CPU.
class Framed final : public DeviceWrapper {
 public:
  using DeviceWrapper::DeviceWrapper;

  [[nodiscard]] LaunchBudget launch_budget() const override {
    LaunchBudget budget = DeviceWrapper::launch_budget();
    budget.operations = 1;
    return budget;
  }
  [[nodiscard]] Footprint footprint(const AnyLaunch& launch) const override {
    return DeviceWrapper::footprint(with_frame(launch));
  }
  void run(const AnyLaunch& launch) override {
    held += std::get<SpectrumLaunch>(launch).kernel.held ? 1 : 0;
    DeviceWrapper::run(with_frame(launch));
  }

  int held = 0;

 private:
  static AnyLaunch with_frame(AnyLaunch launch) {
    Storage& storage = std::get<SpectrumLaunch>(launch).kernel.storage;
    if (storage == Storage::wide_registers) storage = Storage::memory;
    return launch;
  }
};

enum class Form : std::uint8_t {
  plain,
  driven,
  largest_only,
  mixed_activity,
  tied,
  with_input,
  frozen,
  count
};

// Its parameter scales the weights.
Study study_of(Form form, int size, bool single) {
  using enum Activation;
  std::mt19937_64 random(size);
  NetworkShape shape{size};
  if (form == Form::driven || form == Form::frozen)
    shape.drive = size % 2 == 0 ? std::vector{1} : std::vector{0, 2};
  if (form == Form::mixed_activity) shape = {size, true, false, {gauss, relu, sin, logistic}, 1, {0}};
  if (form == Form::tied) shape.activations = {tent};
  Study study = random_study(shape, random);
  NetworkSpec& network = study.network;
  network.weights[0].terms.clear();
  network.weight_scale = {0, {{"p", 1}}};
  if (form != Form::mixed_activity) network.gain = network.amplitude = Affines(size, {1, {}});
  if (form == Form::tied) {
    for (Affine& weight : network.weights) weight.constant = weight.constant < 0 ? -0.125 : 0.125;
  }
  if (form == Form::largest_only) study.run.exponents = 3;
  if (form == Form::with_input)
    study.input = InputSpec{.channels = 1, .weights = evenly_spaced(-1, 1, size), .samples = {}};
  study.run.single = single;
  study.run.transient = 4;
  study.run.steps = 16;
  return study;
}

class HeldNetworks : public BackEndTest {};

TEST_P(HeldNetworks, GiveTheSameBitsAsTheCpu) {
  const InstructionSet best = usable_instruction_sets().front();
  if (GetParam() != "gpu" || best == InstructionSet::portable)
    GTEST_SKIP() << "it needs a GPU, and a CPU with FMA";
  const std::unique_ptr<Device> cpu =
      make_cpu_device(best == InstructionSet::avx512 ? InstructionSet::avx2 : best);
  const PointSet scales{3, {1, 3, 200}};
  for (const int size : {5, 6, 7, 8, 9, 11, 12, 13, 16, 17, 24, 25, 32}) {
    for (int f = 0; f < static_cast<int>(Form::count); ++f) {
      for (const bool single : {false, true}) {
        if (size > 12 && f > 0 && (size + f) % 3 != (single ? 1 : 0)) continue;
        SCOPED_TRACE(text("size {}, form {}, single {}", size, f, single));
        const auto form = static_cast<Form>(f);
        const SpectrumEngine engine(study_of(form, size, single));
        RunVariant variant{.steps = 16, .blocks = 2};
        if (form == Form::frozen) variant.frozen_level = 0.3;
        Framed card(device());
        Framed cores(*cpu);
        const Spectra found = engine.compute(card, scales, control, variant);
        const Spectra expected = engine.compute(cores, scales, control, variant);
        EXPECT_GE(card.held, 3);
        for (const auto part : {&Spectra::whole, &Spectra::conditional}) {
          EXPECT_TRUE(same_bits((found.*part).exponents, (expected.*part).exponents));
          EXPECT_TRUE(same_bits((found.*part).errors, (expected.*part).errors));
        }
        EXPECT_TRUE(std::ranges::equal(found.last_state, expected.last_state, [](double a, double b) {
          return a == b || (std::isnan(a) && std::isnan(b));
        }));
        EXPECT_EQ(found.period, expected.period);
      }
    }
  }
}

ON_EVERY_BACK_END_AND_INTERPRETER(HeldNetworks);

}  // namespace
}  // namespace weightscape
