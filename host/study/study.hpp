#pragma once

// A study, checked and with its files read in. docs/study.md describes each key.

#include <filesystem>
#include <optional>
#include <vector>

#include "host/formula/tokens.hpp"
#include "host/study/affine.hpp"
#include "host/text.hpp"
#include "kernels/system/launch.hpp"

namespace weightscape {

inline constexpr int most_neurons = 256;
inline constexpr int most_axes = 8;
inline constexpr int most_sobol_axes = 64;
inline constexpr std::int64_t most_cells = std::int64_t{1} << 40;
inline constexpr std::int64_t most_units = (std::int64_t{1} << 31) - 1;
inline constexpr std::int64_t most_steps = std::int64_t{1} << 50;

using Affines = std::vector<Affine>;

struct NetworkSpec {
  int size = 0;
  bool activity = false;
  std::vector<Activation> activation;
  Affines weights, linear;  // row by row
  Affine weight_scale{1, {}};
  Affines bias, gain, amplitude;
  Affines start;  // empty if drawn
  std::vector<int> drive;
  // Each neuron's activation, where that is a formula. Empty if all have names.
  std::vector<std::shared_ptr<const Expression>> formulas{};
  // In place of all but the size, the start and the drive.
  std::shared_ptr<const Equations> equations{};

  Time time = Time::discrete;
  Affines time_constant{};  // of each neuron, in a flow of weights
  Affines coupling{};       // of each drive neuron; empty for replacement

  [[nodiscard]] bool is_flow() const { return time == Time::continuous; }
  [[nodiscard]] bool is_compiled() const { return equations || !formulas.empty() || is_flow(); }
  // The variables whose differences a conditional spectrum describes.
  [[nodiscard]] int conditional_size() const {
    return drive.empty() ? 0 : coupling.empty() ? size - static_cast<int>(drive.size()) : size;
  }
};

struct InputSpec {
  enum class Signal : std::uint8_t { uniform, normal, samples };

  int channels = 0;
  std::vector<double> weights;  // neuron by channel
  Signal signal = Signal::uniform;
  std::vector<double> samples;  // step by channel
  Affine scale{1, {}};
  Names names{};  // of the channels, for equations, which have no weights
};

struct Axis {
  std::string name;
  std::int64_t count = 0;
  double from = 0, to = 0;
  std::vector<double> values;  // if empty, evenly spaced
  bool is_log = false;         // so that their logarithms are

  // So far along its range, from 0 to 1.
  [[nodiscard]] double at_share(double share) const;
  [[nodiscard]] double value(std::int64_t index) const;
  [[nodiscard]] std::int64_t nearest(double wanted) const;
  [[nodiscard]] bool sweeps_memory() const { return name.starts_with("memory."); }
};

struct FlowSpec {
  double transient = 100, duration = 1000;
  double sample = 0.1;
  double accuracy = 3e-4;
  int observe = 0;
  std::optional<std::int64_t> step_budget;  // the default grows with the run
  double max_duration = 0;                  // of a run to a target

  // The integrator's steps that a cell may take in a unit of time.
  [[nodiscard]] double affordable_rate() const {
    const double time = transient + duration;
    return step_budget ? static_cast<double>(*step_budget) / time : 1e6 / time + 100 / sample;
  }
};

// For a flow, the counts of steps are of samples, and are rounded.
struct RunSpec {
  std::int64_t transient = 1000;
  std::int64_t steps = 10000;
  bool single = false;
  std::int64_t seed = 0;
  int exponents = 0;  // at most the number of neurons
  std::vector<double> frozen_drive;
  double escape = 1e12;
  double target_error = 0;  // 0 for a run of fixed length
  std::int64_t max_steps = 0;
  int starts = 1;
  double start_spread = 1;
  std::string continuation{};  // the last axis, or empty
  std::int64_t sobol = 0;      // points in place of the grid, or 0
  std::optional<FlowSpec> flow{};
  std::int64_t listed = 0;  // the same from run.points. Each axis then has a value for each of them
  int refine = 0;           // halvings of the coarsest grid
  std::vector<int> gali{};  // its orders, rising
  bool covariant = false;

  // The cells, if they are points and no grid.
  [[nodiscard]] std::int64_t points() const { return sobol + listed; }

  // The time for which one of `steps` stands.
  [[nodiscard]] double step_time() const { return flow ? flow->duration / static_cast<double>(steps) : 1; }
  // For messages and descriptions.
  [[nodiscard]] std::string length_key() const { return flow ? "run.duration" : "run.steps"; }
  [[nodiscard]] std::string rate_unit() const { return flow ? "nats per unit of time" : "nats per step"; }
};

struct EnsembleSpec {
  std::int64_t samples = 100;
  Affine spread;
  bool wired_only = false;  // weights that are 0 stay so
};

struct ReceiverSpec {
  double noise_std = 0, mismatch = 0;
  double threshold = 0;
  int trials = 8;
};

struct MemorySpec {
  Names inputs;
  std::vector<double> low, high;  // empty until a box is known
  int presentation = 64;
  std::optional<int> settle{};              // none for half of the presentation
  bool filter = false;                      // the kind of unit
  std::optional<double> tolerance = 0.025;  // none for "auto"
  double snr_db = __builtin_huge_val();
  std::optional<double> noise_std;
  std::vector<std::int64_t> lattice;
  double mismatch = 0, relative_mismatch = 0;
  int bits = 0;  // 0 for no quantisation
  int chips = 32;
  double yield = 0.9;
  std::int64_t trials = 40000;
  std::int64_t max_units = 100000;

  [[nodiscard]] int settling_steps() const { return settle.value_or(presentation / 2); }
  [[nodiscard]] bool has_mismatch() const { return mismatch > 0 || relative_mismatch > 0; }
  [[nodiscard]] bool has_weight_errors() const { return bits > 0 || has_mismatch(); }
  // The presentations that a pattern of this many columns takes.
  [[nodiscard]] int parts_for(std::size_t columns) const {
    return static_cast<int>((columns + inputs.size() - 1) / inputs.size());
  }
  // The same with inputs and a box for patterns of this many columns, which take the inputs in turn.
  [[nodiscard]] MemorySpec widened(std::size_t columns) const;
};

// By MemorySpec::filter, which is also their value on an axis.
inline const Names unit_names{"paper", "filter"};

// Where a key's value came from.
enum class Given : std::uint8_t { by_default, in_study, by_setting };

struct Study {
  std::string origin;                         // its file, for messages
  std::map<std::string, std::string> places;  // "file:line" of each table, and of each parameter's first use
  Names tables;                               // the files from which arrays were read
  NetworkSpec network;
  std::optional<InputSpec> input;
  std::map<std::string, double> parameters;
  std::vector<Axis> axes;
  RunSpec run;
  std::optional<EnsembleSpec> ensemble;
  std::optional<ReceiverSpec> receiver;
  std::optional<MemorySpec> memory;
  Given steps_given = Given::by_default, tolerance_given = Given::by_default;

  [[nodiscard]] const std::string& place(const std::string& key) const;
  [[nodiscard]] const Axis* axis(std::string_view name) const;
  // The names that the network's numbers depend on, sorted.
  [[nodiscard]] Names used_parameters() const;
  // Gives a parameter one value, in place of any axis over it.
  void pin(const std::string& name, double value);
  // A parameter's value in [parameters]. Refuses if there is none.
  [[nodiscard]] double fixed_value(const std::string& name) const;
};

// Whether an ensemble draws the weight at this place in network.weights.
bool is_drawn(const Study& study, int place);

// The study's axes over parameters of the network.
std::vector<Axis> parameter_axes(const Study& study);

// An override of one key, from KEY=VALUE.
struct Setting {
  explicit Setting(const std::string& written);

  Names key;  // its parts
  std::string value;
  std::string place;  // for messages
};

// From a TOML file. Each setting is KEY=VALUE.
Study read_study_file(const std::filesystem::path& path, const Names& settings = {});
// Paths in the text are relative to the folder of origin.
Study parse_study(std::string_view toml, const std::string& origin = "study", const Names& settings = {});

// TOML that needs no other file, and parses back to the same study.
std::string to_toml(const Study& study);

// The keys in which two such texts differ, each with both values where they are short.
Names study_differences(std::string_view first, std::string_view second);

}  // namespace weightscape
