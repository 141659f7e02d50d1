#include "host/design/design.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "host/design/campaign.hpp"
#include "host/memory/capacity.hpp"
#include "host/memory/local_fit.hpp"
#include "host/memory/storable.hpp"

namespace weightscape {
namespace {

constexpr std::size_t most_elites = 4;
constexpr int most_designed_neurons = 16;
constexpr std::int64_t quick_trials = 4000;
constexpr int box_checks = 2048;

// A structure whose box has been checked, and whose worth has been measured against a whole bank.
struct Elite {
  double worth;
  Structure structure;
};

struct BudgetSpent {};

void complete(DesignOptions& options, const Study& base) {
  if (!base.memory)
    refuse("{}: this needs a [memory] table, which gives the presentation and the noise.", base.origin);
  if (base.input) refuse("{}: `design` searches among networks without external input.", base.place("input"));
  DesignSpace& space = options.space;
  if (space.neurons == 0) space.neurons = base.network.size;
  if (space.inputs == 0) space.inputs = static_cast<int>(base.memory->inputs.size());
  const int entries = space.neurons * space.neurons;
  const auto wires =
      std::ranges::count_if(base.network.weights, [](const Affine& weight) { return !weight.is(0); });
  if (space.wires == 0) space.wires = space.neurons == base.network.size ? static_cast<int>(wires) : entries;
  if (space.neurons < 2 || space.neurons > most_designed_neurons)
    refuse("--neurons {}: `design` takes 2 to {}.", space.neurons, most_designed_neurons);
  if (space.wires > entries)
    refuse("--weights {}: {} neurons have only {}.", space.wires, space.neurons, entries);
  if (space.inputs > std::min<int>(space.wires, most_tuned_inputs)) {
    refuse("--inputs {}: each takes one of the {} weights, and there may be {} at most.", space.inputs,
           space.wires, most_tuned_inputs);
  }
  if (!(space.max_weight > 0 && space.max_weight < 1e6))
    refuse("--max-weight {}: it must be above 0 and below a million.", space.max_weight);
  if (options.goal == Goal::capacity && base.memory->snr_db == HUGE_VAL &&
      base.memory->noise_std.value_or(0) == 0) {
    refuse("{}: without noise there is no limit to capacity. Set memory.snr_db.", base.place("memory"));
  }
}

class Search {
 public:
  Search(const Study& base, const DesignOptions& options, const Devices& devices, Checkpoints& checkpoints,
         Control& control)
      : base_(base),
        options_(options),
        devices_(devices),
        checkpoints_(checkpoints),
        control_(control),
        guide_(base, options.space, options.goal, devices, control) {
    const std::vector<double> state = checkpoints.snapshot().find("search").value_or(std::vector<double>(2));
    rounds_ = static_cast<int>(state[0]);
    seconds_before_ = state[1];
    const std::size_t size = 1 + 2 * (options.space.neurons + options.space.wires) + options.space.inputs;
    for (std::size_t at = 2; at < state.size(); at += size) {
      elites_.push_back(
          {state[at], Structure::unflattened(std::span(state).subspan(at + 1, size - 1), options.space)});
    }
    if (rounds_ > 0) control.note(text("resuming after {} rounds", rounds_));
  }

  [[nodiscard]] int rounds() const { return rounds_; }

  Structure run() {
    if (rounds_ == 0 && !options_.from_scratch) {
      if (const std::optional<Structure> own = structure_of(base_, options_.space)) consider(*own, 0);
    }
    try {
      while (options_.rounds == 0 || rounds_ < options_.rounds) run_round();
    } catch (const BudgetSpent&) {
      save();
    }
    if (elites_.empty())
      throw std::runtime_error(
          "no structure was chaotic and synchronising over a whole box. Allow more time, weights or "
          "activations.");
    return elites_[0].structure;
  }

 private:
  [[nodiscard]] double seconds() const { return seconds_before_ + seconds_since(start_); }

  void save() {
    std::vector<double> state{static_cast<double>(rounds_), seconds()};
    for (const Elite& elite : elites_) {
      state.push_back(elite.worth);
      std::ranges::copy(elite.structure.flattened(), std::back_inserter(state));
    }
    checkpoints_.snapshot().keep("search", state);
    checkpoints_.save();
  }

  void run_round() {
    std::seed_seq seeds{base_.run.seed >> 32, base_.run.seed & 0xFFFFFFFF, std::int64_t{rounds_}};
    Engine random(seeds);
    std::vector<Structure> elites;
    for (const Elite& elite : elites_) elites.push_back(elite.structure);
    const auto tick = [&] {
      if (options_.rounds > 0) return control_.report(rounds_, options_.rounds, "rounds");
      control_.report(std::min(seconds(), options_.budget), options_.budget, "seconds of search");
      if (rounds_ > 0 && seconds() >= options_.budget) throw BudgetSpent{};
    };
    tick();
    for (const Structure& finalist : run_campaign(guide_, options_.space, elites, random, tick))
      consider(finalist, random());
    ++rounds_;
    save();
    if (elites_.empty()) return;
    control_.note(text("round {}, {:.0f} s: the best so far has {} of about {:.4g}", rounds_, seconds(),
                       options_.goal == Goal::box ? "a box" : "a capacity", elites_[0].worth));
  }

  // Narrows the box until it is within the limit on weights, and every point tried in it is storable.
  std::optional<Study> make_sound(Structure& structure, std::uint64_t seed) {
    for (int attempt = 0; attempt < 12; ++attempt, structure.scale_box(1 - 0.02 * attempt)) {
      if (structure.excess_over(options_.space.max_weight) > 0) continue;
      Study study = study_of(structure, base_);
      study.run.seed = static_cast<std::int64_t>(seed >> 1U) + attempt;
      const StorageTest test(study, {});
      const auto all_pass = [&](int checks) {
        return test.share_of_box(study.memory->inputs, study.memory->low, study.memory->high, checks, true,
                                 devices_, control_) == 1;
      };
      if (all_pass(box_checks / 8) && all_pass(box_checks)) return study;
    }
    return std::nullopt;
  }

  void consider(Structure structure, std::uint64_t seed) {
    const Guess guess = guide_.judge({structure}, seed, 8)[0];
    const double to_beat = elites_.size() < most_elites ? 0 : elites_.back().worth;
    if (2 * std::exp(guess.score) < to_beat) return;
    std::optional<Study> study = make_sound(structure, seed);
    if (!study) return;
    double worth = std::exp(structure.log_volume());
    if (options_.goal == Goal::capacity) {
      study->memory->trials = quick_trials;
      const Resonator resonator(*study);
      Snapshot unsaved;
      LatticeTrials trials(resonator, "", unsaved, devices_, control_);
      worth = guess.lattice.empty() ? 1 : static_cast<double>(product(largest_like(trials, guess.lattice)));
    }
    // One elite for each wiring, or its variants would crowd out all others.
    const auto twin = std::ranges::find_if(elites_, [&](const Elite& elite) {
      return elite.structure.wires == structure.wires && elite.structure.activations == structure.activations;
    });
    if (twin == elites_.end()) {
      elites_.push_back({worth, structure});
    } else if (worth > twin->worth) {
      *twin = {worth, structure};
    }
    std::ranges::stable_sort(elites_, std::greater(), &Elite::worth);
    if (elites_.size() > most_elites) elites_.pop_back();
  }

  const Study& base_;
  const DesignOptions& options_;
  const Devices& devices_;
  Checkpoints& checkpoints_;
  Control& control_;
  Guide guide_;
  std::vector<Elite> elites_;
  int rounds_ = 0;
  double seconds_before_ = 0;
  Clock::time_point start_ = Clock::now();
};

std::string identity_line(const Study& base, const DesignOptions& options) {
  const DesignSpace& space = options.space;
  Digest digest;
  for (const Activation kind : space.activations)
    digest.add(activation_names()[static_cast<std::size_t>(kind)]);
  digest.add(to_toml(base))
      .add(text("{} {} {} {} {} {} {} {}", space.neurons, space.inputs, space.wires, space.max_weight,
                options.goal == Goal::box, options.from_scratch, options.rounds > 0 ? 0 : options.budget,
                options.rounds));
  return "# Search " + digest.hex();
}

bool has_line(const std::filesystem::path& path, const std::string& wanted) {
  std::ifstream file(path);
  std::string line;
  for (int i = 0; i < 8 && std::getline(file, line); ++i) {
    if (line == wanted) return true;
  }
  return false;
}

}  // namespace

std::optional<Design> design(const Study& base, DesignOptions options, const Destination& destination,
                             const DeviceRequest& request, Control& control) {
  complete(options, base);
  const std::string identity = identity_line(base, options);
  Output output(destination.path);
  const bool own = has_line(destination.path, identity);
  if (own && !destination.restart) {
    control.note(text("{} is already finished", destination.path.string()));
    return std::nullopt;
  }
  output.require_vacant(own || destination.force);
  // The search launches one lineage's generation at a time, since each may have its own activations.
  const int neurons = options.space.neurons;
  const double threads = population * points_per_effort * (neurons <= small_size ? 1 : neurons);
  Devices devices = open_devices(request, {HUGE_VAL, threads, true}, control);
  Checkpoints checkpoints(output, identity, destination.restart);
  Design found{};
  checkpoints.guard([] {},
                    [&] {
                      Search search(base, options, devices, checkpoints, control);
                      const Structure best = search.run();
                      found.rounds = search.rounds();
                      found.study = study_of(best, base);
                      found.box_volume = std::exp(best.log_volume());
                      control.note("measuring it on fresh noise, against the whole bank");
                      MemorySpec& memory = *found.study.memory;
                      found.box_share = StorageTest(found.study, {})
                                            .share_of_box(memory.inputs, memory.low, memory.high, box_checks,
                                                          false, devices, control);
                      const Resonator resonator(found.study);
                      devices = open_devices(request, capacity_workload(resonator), control);
                      LatticeTrials trials(resonator, "final", checkpoints.snapshot(), devices, control);
                      trials.after_each_piece = [&] { checkpoints.save_if_due([] {}); };
                      found.capacity = measure_capacity(trials);
                      if (product(found.capacity.lattice) > 0) memory.lattice = found.capacity.lattice;
                      memory.tolerance = std::nullopt;  // the base study's was for another noise floor
                    });
  const MeasuredCapacity& capacity = found.capacity;
  output.publish_text(text("# Found by: {} --rounds {}\n# It holds {} patterns at 99% (95% bounds: {} to "
                           "{}), and {:.1f}% of {} fresh points of its box are storable.\n{}\n\n{}",
                           options.command, found.rounds, product(capacity.lattice), capacity.low,
                           capacity.high, 100 * found.box_share, box_checks, identity, to_toml(found.study)),
                      own || destination.force);
  SnapshotFile::discard(output);
  return found;
}

}  // namespace weightscape
