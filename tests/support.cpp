#include "tests/support.hpp"

#include <cstring>
#include <fstream>

#include "host/engine/grid.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cuda/cuda_device.hpp"

namespace weightscape {

Names back_ends() {
  Names names;
  for (const InstructionSet set : usable_instruction_sets()) names.emplace_back(name_of(set));
  // With the variable set, a missing GPU fails its tests instead of leaving them out.
  if (!survey_gpus().cards.empty() || std::getenv("WEIGHTSCAPE_REQUIRE_GPU") != nullptr)
    names.emplace_back("gpu");
  return names;
}

std::unique_ptr<Device> open_back_end(const std::string& name) {
  if (name == "gpu") return make_cuda_device(0);
  const std::vector<InstructionSet> sets = usable_instruction_sets();
  return make_cpu_device(*std::ranges::find(sets, name, [](InstructionSet set) { return name_of(set); }));
}

Cell cell_of(const Spectra& spectra, std::int64_t index) {
  const auto row = [&](const std::vector<double>& values, std::int64_t width) {
    return std::vector(values.begin() + index * width, values.begin() + (index + 1) * width);
  };
  return {row(spectra.whole.exponents, spectra.whole.width),
          row(spectra.whole.errors, spectra.whole.width),
          row(spectra.conditional.exponents, spectra.conditional.width),
          row(spectra.conditional.errors, spectra.conditional.width),
          spectra.whole.positive_count[index],
          spectra.dimension[index],
          spectra.entropy[index],
          spectra.period[index],
          spectra.status[index]};
}

bool same_bits(const std::vector<double>& a, const std::vector<double>& b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

bool same_bits(const Cell& a, const Cell& b) {
  return same_bits(a.lyapunov, b.lyapunov) && same_bits(a.error, b.error) &&
         same_bits(a.conditional, b.conditional) && same_bits(a.conditional_error, b.conditional_error) &&
         a.positive_count == b.positive_count &&
         same_bits(std::vector{a.dimension, a.entropy}, {b.dimension, b.entropy}) && a.period == b.period &&
         a.status == b.status;
}

Cell BackEndTest::spectrum(const Study& study) {
  const SpectrumEngine engine(study);
  const PointSet point = Grid(study, engine.family().parameters(), {}).points(std::array{0});
  return cell_of(engine.compute(device(), point, control), 0);
}

std::vector<Cell> BackEndTest::sweep(std::string_view toml, const Names& settings,
                                     const std::vector<double>& values) {
  const Spectra spectra = SpectrumEngine(parse_study(toml, "study", settings))
                              .compute(device(), {std::ssize(values), values}, control);
  std::vector<Cell> cells;
  for (std::int64_t i = 0; i < std::ssize(values); ++i) cells.push_back(cell_of(spectra, i));
  return cells;
}

Study random_study(const NetworkShape& shape, std::mt19937_64& random) {
  const int n = shape.size;
  const auto draw = [&](int count, double mean, double spread) {
    Affines numbers(count);
    for (Affine& number : numbers) number.constant = mean + spread * std::normal_distribution()(random);
    return numbers;
  };
  Study study;
  NetworkSpec& network = study.network;
  network.size = study.run.exponents = n;
  network.activity = shape.activity;
  for (int i = 0; i < n; ++i) network.activation.push_back(shape.activations[i % shape.activations.size()]);
  network.weights = draw(n * n, 0, shape.spread / std::sqrt(n));
  network.weights[0].terms["p"] = 1;
  network.linear = draw(n * n, 0, shape.linear ? 0.3 / std::sqrt(n) : 0);
  network.bias = draw(n, 0, 0.2);
  network.gain = draw(n, 1, 0.1);
  network.amplitude = draw(n, 0.9, 0.1);
  network.start = draw(n, 0, 0.2);
  network.drive = shape.drive;
  study.parameters["p"] = 0.1;
  return study;
}

std::vector<double> evenly_spaced(double from, double to, int count) {
  const Axis axis{"", count, from, to, {}};
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = axis.value(i);
  return values;
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = (std::filesystem::temp_directory_path() / "weightscape-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make a temporary folder");
  path_ = pattern;
}

std::filesystem::path TemporaryFolder::write(const std::string& name, std::string_view contents) const {
  std::ofstream(path_ / name, std::ios::binary) << contents;
  return path_ / name;
}

std::string refusal(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace weightscape
