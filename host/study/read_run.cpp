#include "host/study/read_run.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "host/error.hpp"
#include "host/study/read_network.hpp"

namespace weightscape {
namespace {

constexpr std::int64_t most_samples = std::int64_t{1} << 31;
constexpr int most_starts = 4096;
constexpr double most_tangent_work = 32768;
// The errors of a shorter pilot are too rough to choose a length by.
constexpr std::int64_t shortest_pilot = 256;

double above_zero(const Entry& entry) {
  if (entry.number() <= 0) entry.fail("it must be above 0.");
  return entry.number();
}

std::int64_t samples_in(double time, const FlowSpec& flow, const Entry& table) {
  if (time / flow.sample > static_cast<double>(most_steps))
    table.fail(text("a time of {} has more than 2^50 samples. Shorten it, or raise run.sample.", time));
  return std::llround(time / flow.sample);
}

void read_steps(const Entry& table, RunSpec& run) {
  for (const char* key : {"duration", "sample", "accuracy", "observe", "step_budget", "max_duration"}) {
    if (const auto entry = table.find(key))
      entry->fail(
          R"(only a flow has this. A map counts run.steps, and a flow needs network.time = "continuous".)");
  }
  if (const auto entry = table.find("transient")) run.transient = entry->integer(0, most_steps);
  if (const auto entry = table.find("steps")) run.steps = entry->integer(1, most_steps);
}

void read_times(const Entry& table, const NetworkSpec& network, RunSpec& run) {
  if (const auto entry = table.find("steps"))
    entry->fail("a flow chooses its own steps. Give the time to measure as run.duration.");
  if (const auto entry = table.find("max_steps"))
    entry->fail("a flow chooses its own steps. Limit a run to a target by run.max_duration.");
  FlowSpec& flow = run.flow.emplace();
  if (const auto entry = table.find("transient")) flow.transient = entry->number_from(0);
  if (const auto entry = table.find("duration")) flow.duration = above_zero(*entry);
  if (const auto entry = table.find("sample")) flow.sample = above_zero(*entry);
  if (const auto entry = table.find("accuracy")) {
    flow.accuracy = entry->number();
    if (flow.accuracy < 1e-12 || flow.accuracy > 0.01) entry->fail("it must be from 1e-12 to 0.01.");
  }
  if (const auto entry = table.find("observe")) {
    const std::vector<int> listed = read_variables(*entry, network);
    if (listed.size() != 1) entry->fail("give one variable.");
    flow.observe = listed[0];
  }
  run.transient = samples_in(flow.transient, flow, table);
  run.steps = std::max<std::int64_t>(1, samples_in(flow.duration, flow, table));
  if (const auto entry = table.find("step_budget")) flow.step_budget = entry->integer(1000, INT64_MAX);
}

void read_target(const Entry& table, RunSpec& run) {
  const auto target = table.find("target_error");
  const auto limit = table.find(run.flow ? "max_duration" : "max_steps");
  run.target_error = target ? target->number_from(0) : 0;
  if (limit && !target)
    limit->fail(text("it limits a run to a target. Set run.target_error, or use {}.", run.length_key()));
  if (run.target_error == 0) return;
  if (run.flow) {
    FlowSpec& flow = *run.flow;
    flow.max_duration = limit ? limit->number_from(flow.duration) : 100 * flow.duration;
    run.max_steps =
        std::llround(std::min(flow.max_duration / run.step_time(), static_cast<double>(most_steps)));
    return;
  }
  if (run.steps < shortest_pilot)
    target->fail(text("run.steps is its pilot, and must be at least {}.", shortest_pilot));
  run.max_steps = limit ? limit->integer(run.steps, most_steps) : std::min(100 * run.steps, most_steps);
}

std::string read_continuation(const Entry& entry, const RunSpec& run, const Study& study) {
  std::string name = entry.word();
  const std::vector<Axis> axes = parameter_axes(study);
  if (study.axis(name) == nullptr && (name.empty() || study.parameters.contains(name))) return "";  // pinned
  if (!std::ranges::contains(axes, name, &Axis::name)) {
    Names names;
    for (const Axis& axis : axes) names.push_back(axis.name);
    entry.fail(text("there is no axis '{}'. {}", name, axes.empty() ? "" : suggestion(name, names)));
  }
  if (axes.back().name != name)
    entry.fail(text("it follows the last axis. Move the axis '{}' to the end.", name));
  if (run.starts > 1 || run.points() > 0 || study.ensemble)
    entry.fail("it cannot be combined with run.starts, run.sobol, run.points or an ensemble.");
  return name;
}

void read_indicators(const Entry& table, const NetworkSpec& network, RunSpec& run) {
  // Their step has about 4 n k^2 instructions for k vectors, which take long to compile.
  const auto require_small = [&](const Entry& entry, int vectors) {
    if (const int most = static_cast<int>(std::sqrt(most_tangent_work / network.size)); vectors > most)
      entry.fail(
          text("it needs {} tangent vectors, and {} variables allow {}.", vectors, network.size, most));
  };
  if (const auto entry = table.find("gali")) {
    if (network.size == 1 && !entry->items().empty()) entry->fail("it needs at least two variables.");
    std::set<int> orders;
    for (const Entry& order : entry->items()) orders.insert(static_cast<int>(order.integer(2, network.size)));
    run.gali.assign(orders.begin(), orders.end());
    if (!orders.empty()) require_small(*entry, run.gali.back());
  }
  if (const auto entry = table.find("covariant")) {
    if (!entry->node().is_boolean()) entry->fail("it must be true or false, without quotes.");
    run.covariant = entry->node().value_or(false);
    if (run.covariant && run.transient == 0)
      entry->fail("the vectors need a run.transient in which to converge.");
    if (run.covariant) require_small(*entry, run.exponents);
  }
}

}  // namespace

std::int64_t read_sobol(const Entry& run) {
  const auto entry = run.find("sobol");
  return entry ? entry->integer(0, most_samples) : 0;
}

RunSpec read_run(const Entry& table, const Study& study) {
  table.allow_only({"transient",    "steps",        "precision", "seed",     "exponents",    "frozen_drive",
                    "escape",       "target_error", "max_steps", "starts",   "start_spread", "continuation",
                    "sobol",        "duration",     "sample",    "accuracy", "observe",      "step_budget",
                    "max_duration", "points",       "refine",    "gali",     "covariant"});
  const NetworkSpec& network = study.network;
  RunSpec run;
  run.exponents = network.size;
  if (network.is_flow()) {
    read_times(table, network, run);
  } else {
    read_steps(table, run);
  }
  if (const auto entry = table.find("precision")) run.single = entry->choice({"double", "single"}) == 1;
  if (const auto entry = table.find("seed")) run.seed = entry->integer(0, INT64_MAX);
  if (const auto entry = table.find("exponents"); entry && entry->node().value_or(std::string()) != "all") {
    run.exponents = static_cast<int>(entry->integer(1, network.size));
  }
  if (const auto entry = table.find("frozen_drive")) {
    run.frozen_drive = read_list(*entry);
    if (!run.frozen_drive.empty() && network.drive.empty())
      entry->fail("there is no drive to hold. Set network.drive.");
    if (!run.frozen_drive.empty() && !network.coupling.empty())
      entry->fail("this test replaces the drive by a level, so it cannot be combined with network.coupling.");
  }
  if (const auto entry = table.find("escape")) {
    run.escape = entry->number();
    const double most = run.single ? 1e30 : 1e300;
    if (run.escape <= 0 || run.escape > most)
      entry->fail(text("it must be above 0 and at most {} in this precision.", most));
  }
  read_target(table, run);
  if (const auto entry = table.find("starts")) run.starts = static_cast<int>(entry->integer(1, most_starts));
  if (const auto entry = table.find("start_spread")) run.start_spread = entry->number_from(0);
  run.sobol = read_sobol(table);
  run.listed = study.run.listed;
  if (const auto entry = table.find("continuation")) run.continuation = read_continuation(*entry, run, study);
  if (const auto entry = table.find("refine")) {
    run.refine = static_cast<int>(entry->integer(0, 30));
    if (run.refine > 0 && (run.points() > 0 || study.ensemble || !run.continuation.empty())) {
      entry->fail(
          "it compares neighbours on a grid, so it cannot be combined with run.sobol, run.points, "
          "run.continuation or an ensemble.");
    }
  }
  read_indicators(table, network, run);
  return run;
}

EnsembleSpec read_ensemble(const Entry& table, AffineReader& reader) {
  table.allow_only({"samples", "spread", "connections"});
  EnsembleSpec ensemble;
  if (const auto entry = table.find("samples")) ensemble.samples = entry->integer(1, most_samples);
  ensemble.spread =
      reader.one(table.require("spread", "Each weight gets a normal error of spread / sqrt(N)."));
  if (const auto entry = table.find("connections"))
    ensemble.wired_only = entry->choice({"all", "wired"}) == 1;
  return ensemble;
}

ReceiverSpec read_receiver(const Entry& table, const Study& study) {
  table.allow_only({"noise_std", "mismatch", "threshold", "trials"});
  if (study.network.drive.empty()) table.fail("there is no drive to receive. Set network.drive.");
  ReceiverSpec receiver;
  if (const auto entry = table.find("noise_std")) receiver.noise_std = entry->number_from(0);
  if (const auto entry = table.find("mismatch")) receiver.mismatch = entry->number_from(0);
  if (receiver.mismatch > 0 && study.network.equations)
    table.fail("mismatch is an error in weights, and equations have none.");
  // A flow's receiver may take other steps than its transmitter.
  const double least =
      std::max(study.run.single ? 1e-4 : 1e-6, study.run.flow ? study.run.flow->accuracy : 0);
  receiver.threshold = std::max(least, 10 * (receiver.noise_std + receiver.mismatch));
  if (const auto entry = table.find("threshold")) receiver.threshold = above_zero(*entry);
  if (const auto entry = table.find("trials")) receiver.trials = static_cast<int>(entry->integer(1, 1000000));
  if (study.run.steps < std::int64_t{4} * receiver.trials)
    table.fail(text("{} trials need at least {} of {}.", receiver.trials,
                    4 * receiver.trials * (study.run.flow ? study.run.flow->sample : 1),
                    study.run.length_key()));
  return receiver;
}

}  // namespace weightscape
