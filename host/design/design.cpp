#include "host/design/design.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "host/design/campaign.hpp"
#include "host/memory/capacity.hpp"
#include "host/memory/local_fit.hpp"
#include "host/memory/storable.hpp"
#include "host/spelling.hpp"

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

DesignSpace space_of(const api::DesignOptions& options, const Study& base) {
  if (!base.memory)
    refuse("{}: this needs a [memory] table, which gives the presentation and the noise.", base.origin);
  if (base.network.is_flow() || !base.network.coupling.empty())
    refuse("{}: `design` searches among maps whose drive is replaced, not flows or couplings.",
           base.place("network"));
  if (base.network.is_compiled())
    refuse("{}: `design` searches among networks of weights with named activations.", base.place("network"));
  if (base.input) refuse("{}: `design` searches among networks without external input.", base.place("input"));
  DesignSpace space{options.neurons, options.inputs, options.weights, {}, options.max_weight};
  const Names& names = activation_names();
  for (const std::string& name : options.activations) {
    const auto found = std::ranges::find(names, lower_case(trimmed(name)));
    if (found == names.end())
      refuse("{}: '{}' is unknown. {}", spelt::option("activations"), name, suggestion(name, names));
    space.activations.push_back(static_cast<Activation>(found - names.begin()));
  }
  if (space.activations.empty()) refuse("{}: name at least one.", spelt::option("activations"));
  if (space.neurons == 0) space.neurons = base.network.size;
  if (space.inputs == 0) space.inputs = static_cast<int>(base.memory->inputs.size());
  const int entries = space.neurons * space.neurons;
  const auto wires =
      std::ranges::count_if(base.network.weights, [](const Affine& weight) { return !weight.is(0); });
  if (space.wires == 0) space.wires = space.neurons == base.network.size ? static_cast<int>(wires) : entries;
  if (space.neurons < 2 || space.neurons > most_designed_neurons)
    refuse("{}: `design` takes 2 to {}.", spelt::option("neurons", space.neurons), most_designed_neurons);
  if (space.wires > entries)
    refuse("{}: {} neurons have only {}.", spelt::option("weights", space.wires), space.neurons, entries);
  if (space.inputs > std::min<int>(space.wires, most_tuned_inputs)) {
    refuse("{}: each takes one of the {} weights, and there may be {} at most.",
           spelt::option("inputs", space.inputs), space.wires, most_tuned_inputs);
  }
  if (!(space.max_weight > 0 && space.max_weight < 1e6))
    refuse("{}: it must be above 0 and below a million.", spelt::option("max_weight", space.max_weight));
  if (!(options.budget > 0 && std::isfinite(options.budget)))
    refuse("{}: it must be a time above 0.", spelt::option("budget", options.budget));
  if (options.goal == Goal::capacity && base.memory->snr_db == HUGE_VAL &&
      base.memory->noise_std.value_or(0) == 0) {
    refuse("{}: without noise there is no limit to capacity. Set memory.snr_db.", base.place("memory"));
  }
  return space;
}

class Search {
 public:
  Search(const Study& base, const DesignSpace& space, const api::DesignOptions& options,
         const Devices& devices, Checkpoints& checkpoints, Control& control)
      : base_(base),
        space_(space),
        options_(options),
        devices_(devices),
        checkpoints_(checkpoints),
        control_(control),
        guide_(base, space, options.goal, devices, control) {
    const std::vector<double> state = checkpoints.snapshot().find("search").value_or(std::vector<double>(2));
    rounds_ = static_cast<int>(state[0]);
    seconds_before_ = state[1];
    const std::size_t size = 1 + 2 * (space.neurons + space.wires) + space.inputs;
    for (std::size_t at = 2; at < state.size(); at += size) {
      elites_.push_back(
          {state[at], Structure::unflattened(std::span(state).subspan(at + 1, size - 1), space)});
    }
    if (rounds_ > 0) control.note(text("resuming after {} rounds", rounds_));
  }

  [[nodiscard]] int rounds() const { return rounds_; }

  Structure run() {
    if (rounds_ == 0 && !options_.from_scratch) {
      if (const std::optional<Structure> own = structure_of(base_, space_)) consider(*own, 0);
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
    for (const Structure& finalist : run_campaign(guide_, space_, elites, random, tick))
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
      if (structure.excess_over(space_.max_weight) > 0) continue;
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

  // Less for look-alikes that are far apart, and for inputs that carry nothing.
  double quick_capacity(Study study, const Guess& guess) {
    if (guess.lattice.empty()) return 1;
    study.memory->trials = quick_trials;
    Snapshot unsaved;
    LatticeTrials trials(study, "", unsaved, devices_, control_);
    LatticeJudge judge(trials);
    const Lattice lattice = rough_lattice(judge, guess.lattice);
    const double distant = judge.neighbours_in(lattice) == 0
                               ? 0
                               : judge.distant_misses(lattice, Purpose::lattice_search, 1e12, 128).value();
    return static_cast<double>(product(lattice)) / (1 + distant / allowed_misses) /
           std::pow(4, std::ranges::count(lattice, 1));
  }

  void consider(Structure structure, std::uint64_t seed) {
    const Guess guess = guide_.judge({structure}, seed, 8)[0];
    structure.spacing.clear();  // a snapshot does not keep it
    const double to_beat = elites_.size() < most_elites ? 0 : elites_.back().worth;
    if (4 * std::exp(guess.score) < to_beat) return;
    std::optional<Study> study = make_sound(structure, seed);
    if (!study) return;
    const double worth = options_.goal == Goal::box ? std::exp(structure.log_volume())
                                                    : quick_capacity(*std::move(study), guess);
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
  const DesignSpace& space_;
  const api::DesignOptions& options_;
  const Devices& devices_;
  Checkpoints& checkpoints_;
  Control& control_;
  Guide guide_;
  std::vector<Elite> elites_;
  int rounds_ = 0;
  double seconds_before_ = 0;
  Clock::time_point start_ = Clock::now();
};

std::string identity_line(const Study& base, const DesignSpace& space, const api::DesignOptions& options) {
  Digest digest;
  for (const Activation kind : space.activations)
    digest.add(activation_names()[static_cast<std::size_t>(kind)]);
  digest.add(to_toml(base))
      .add(text("{} {} {} {} {} {} {} {}", space.neurons, space.inputs, space.wires, space.max_weight,
                options.goal == Goal::box, options.from_scratch, options.rounds > 0 ? 0 : options.budget,
                options.rounds));
  return "# Search " + digest.hex();
}

// The file appears only when the search has ended, with that line near its top.
Recogniser design_recogniser(const std::string& identity) {
  const auto require_own = [identity](const std::filesystem::path& path) {
    std::ifstream file(path);
    std::string line;
    for (int i = 0; i < 8 && std::getline(file, line); ++i) {
      if (line == identity) return;
    }
    refuse("{}: this search did not write it.", path.string());
  };
  return {require_own, [](const std::filesystem::path& /*path*/) { return 0; }};
}

Design search_and_measure(const Study& base, const DesignSpace& space, const api::DesignOptions& options,
                          Checkpoints& checkpoints, Devices devices, const DeviceRequest& request,
                          Control& control) {
  Search search(base, space, options, devices, checkpoints, control);
  const Structure best = search.run();
  Design found{study_of(best, base), {}, std::exp(best.log_volume()), 0, search.rounds()};
  control.note("measuring it on fresh noise, against the whole bank");
  MemorySpec& memory = *found.study.memory;
  found.box_share =
      StorageTest(found.study, {})
          .share_of_box(memory.inputs, memory.low, memory.high, box_checks, false, devices, control);
  devices = open_devices(request, capacity_workload(Resonator(found.study)), control);
  LatticeTrials trials(found.study, "final", checkpoints.snapshot(), devices, control);
  trials.after_each_piece = [&] { checkpoints.save_if_due([] {}); };
  LatticeJudge judge(trials);
  found.capacity = measure_capacity(judge);
  if (product(found.capacity.lattice) > 0) memory.lattice = found.capacity.lattice;
  memory.tolerance = std::nullopt;  // the base study's was for another noise floor
  return found;
}

}  // namespace

std::optional<Design> design(const Study& base, const api::DesignOptions& options,
                             const std::function<std::string(int)>& found_by, const Destination& destination,
                             const DeviceRequest& request, Control& control) {
  const DesignSpace space = space_of(options, base);
  const std::string identity = identity_line(base, space, options);
  JobOutput output(destination, control);
  std::optional<Design> found;
  output.complete(design_recogniser(identity), [&](std::optional<std::int64_t> /*pending*/) {
    // The search launches one lineage's generation at a time, since each may have its own activations.
    const double threads = population * points_per_effort * (space.neurons <= small_size ? 1 : space.neurons);
    Devices devices = open_devices(request, {HUGE_VAL, threads, true}, control);
    Checkpoints checkpoints = output.checkpoints(identity);
    checkpoints.guard([] {},
                      [&] {
                        found = search_and_measure(base, space, options, checkpoints, std::move(devices),
                                                   request, control);
                      });
    if (!output.has_file()) return;
    const MeasuredCapacity& capacity = found->capacity;
    output.file().publish_text(
        text("# Found by: {}\n# It holds {} patterns at 99% (95% bounds: {} to "
             "{}), and {:.1f}% of {} fresh points of its box are storable.\n{}\n\n{}",
             found_by(found->rounds), product(capacity.lattice), capacity.low, capacity.high,
             100 * found->box_share, box_checks, identity, to_toml(found->study)),
        true);
  });
  return found;
}

}  // namespace weightscape
