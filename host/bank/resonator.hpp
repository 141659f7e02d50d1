#pragma once

// The memory's two layers, on a device.

#include "host/bank/compiled_listening.hpp"
#include "host/engine/control.hpp"
#include "host/engine/input_signal.hpp"

namespace weightscape {

// Layer L2. Prototypes and patterns may be wide: they then have more columns than there are inputs, and are
// sent in parts.
struct Units {
  PointSet prototypes;
  std::vector<double> tolerances;
  std::vector<std::int32_t> order;  // in which to try them; empty for their own. It changes only the speed.
};

// What L1 sent, in the layout of the kind of device that made it.
struct Signals {
  std::int64_t count = 0;  // of patterns
  std::vector<std::byte> samples;
  std::vector<std::uint8_t> diverged;
};

// Optional inputs and outputs of a recall. See RecallLaunch.
struct RecallExtras {
  std::span<const std::int32_t> own_units{};
  std::span<double> errors{}, trace{}, carried{};
  int chip = 0;
  // With these, each presentation meets only its own equal share of the units, which is whole blocks.
  std::span<const std::int64_t> unit_numbers{};
};

// The most lanes that any back end has.
inline constexpr std::int64_t block_size = 64;

// Starts and noise that many pairs share, so that their errors can be compared. Those for each further part
// of a wide pattern follow.
struct Trials {
  int count = 0;
  std::vector<double> starts, noise;
};

// Presentations are numbered, and a number fixes the start and the noise. A recall's are its patterns' rows.
// Each other use has its own range, so that none repeats another's luck.
enum class Purpose : std::uint8_t {
  recall,
  calibration,
  clusters,
  lattice_search,
  lattice_check,
  bank_check,
  learning,
  design
};
inline std::int64_t first_number(Purpose purpose) { return static_cast<std::int64_t>(purpose) << 48; }

// That of one part of a wide pattern's presentation.
inline std::int64_t part_number(std::int64_t number, std::uint64_t part) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(number) + part * 0x9E3779B97F4A7C15U);
}

// Refuses a study that lacks a [memory] table, or its box if that is needed.
const MemorySpec& require_memory(const Study& study, bool with_box);

class Resonator {
 public:
  // Points carry the study's memory.inputs.
  explicit Resonator(const Study& study);

  [[nodiscard]] const MemorySpec& memory() const { return memory_; }
  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] int size() const { return family_.size(); }
  [[nodiscard]] bool is_single() const { return family_.shape().single; }
  [[nodiscard]] bool is_flow() const { return is_flow_; }
  // Rough operations for one network through one presentation.
  [[nodiscard]] double cost() const;

  // With `carried`, each presentation goes on from the last. It starts as NaN.
  Signals transmit(Device& device, const PointSet& patterns, std::span<const std::int64_t> numbers,
                   std::span<double> carried = {}) const;
  // From presentation + 1 samples for each part of each of `count` patterns.
  Signals play(Device& device, std::span<const double> samples, std::int64_t count) const;
  std::vector<Match> recall(Device& device, const Units& units, const Signals& signals,
                            const RecallExtras& extras, Control& control) const;

  [[nodiscard]] Trials make_trials(Purpose purpose, int count, int parts = 1) const;
  // Calls use(i, errors) with unit i's error for pattern i in each trial. A unit's number keys its weight
  // errors.
  void compare(Device& device, const PointSet& units, std::span<const std::int64_t> unit_numbers,
               const PointSet& patterns, const Trials& trials, Control& control,
               const std::function<void(std::int64_t, std::span<double>)>& use, int chip = 0) const;

 private:
  Resonator(const Study& study, double quantum);

  // Appends one part of a row, with the middle of the box for any inputs that are left over.
  void add_part(PointSet& to, std::span<const double> row, int part) const;
  // The parts of all rows, the first part first. It is empty if the rows fit the inputs as they are.
  [[nodiscard]] PointSet in_parts(const PointSet& points) const;
  Signals send(Device& device, const PointSet& parts, std::int64_t patterns,
               const std::function<void(TransmitLaunch&, Range, Workspace&)>& prepare,
               std::span<double> carried) const;
  void compare_part(Device& device, const PointSet& units, std::span<const std::int64_t> unit_numbers,
                    const PointSet& patterns, const Trials& trials, int part, int chip, Control& control,
                    const std::function<void(std::int64_t, std::span<double>)>& use) const;
  template <class Launch>
  Launch begin(Workspace& workspace) const;

  MemorySpec memory_;
  Family family_;
  InputSignal input_;
  std::uint64_t seed_;
  bool is_flow_;
  KernelChoice kernel_{};
  Presentation presentation_{};
  WeightErrors weight_errors_{};
  CompiledListening listening_{family_};
};

// How many of a GPU's threads a presentation should have. With more, each would have too few units to drop
// most of them early.
inline std::int64_t threads_per_presentation(std::int64_t units) { return units / 256 + 1; }

// Puts near prototypes into the same batch, where they can be dropped together, and the batches into a
// scattered order, in which a good unit comes early. It pays only if there are many presentations.
void arrange(Units& units, std::int64_t presentations);

}  // namespace weightscape
