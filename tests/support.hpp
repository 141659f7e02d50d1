#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <random>

#include "host/device/devices.hpp"
#include "host/spectrum/spectra.hpp"

namespace weightscape {

inline constexpr double inf = __builtin_huge_val();

// Each instruction set of this machine, and the first GPU if there is one.
Names back_ends();
std::unique_ptr<Device> open_back_end(const std::string& name);

// One cell of Spectra.
struct Cell {
  std::vector<double> lyapunov, error, conditional, conditional_error;
  int positive_count;
  double dimension, entropy;
  int period;
  Status status;
};

Cell cell_of(const Spectra& spectra, std::int64_t index);
bool same_bits(const std::vector<double>& a, const std::vector<double>& b);
bool same_bits(const Cell& a, const Cell& b);

class BackEndTest : public ::testing::TestWithParam<std::string> {
 protected:
  BackEndTest() { devices.push_back(open_back_end(GetParam())); }

  Device& device() { return *devices[0]; }
  Cell spectrum(const Study& study);
  Cell spectrum(std::string_view toml, const Names& settings = {}) {
    return spectrum(parse_study(toml, "study", settings));
  }
  // At these values of its one parameter.
  std::vector<Cell> sweep(std::string_view toml, const Names& settings, const std::vector<double>& values);

  Devices devices;
  Control control;
};

#define INSTANTIATE_ON_BACK_ENDS(Prefix, Suite)                             \
  INSTANTIATE_TEST_SUITE_P(Prefix, Suite, ::testing::ValuesIn(back_ends()), \
                           [](const auto& test) { return test.param; })
#define ON_EVERY_BACK_END(Suite) INSTANTIATE_ON_BACK_ENDS(BackEnd, Suite)
// weightscape-sim-tests also runs these, on an interpreted GPU and on a stand-in for AVX-512. Keep them to
// some thousands of steps.
#define ON_EVERY_BACK_END_AND_INTERPRETER(Suite) INSTANTIATE_ON_BACK_ENDS(Small, Suite)

struct NetworkShape {
  int size = 3;
  bool activity = false;
  bool linear = false;
  std::vector<Activation> activations{Activation::tanh};  // repeated in turn
  double spread = 1;
  std::vector<int> drive{};
};

// Dense, with gains and amplitudes, and one parameter "p" added to its first weight.
Study random_study(const NetworkShape& shape, std::mt19937_64& random);
std::vector<double> evenly_spaced(double from, double to, int count);

// Removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] std::filesystem::path write(const std::string& name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

// The message of the InputError that the action throws, or "accepted".
std::string refusal(const std::function<void()>& action);

#define EXPECT_CONTAINS(whole, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, whole)

}  // namespace weightscape
