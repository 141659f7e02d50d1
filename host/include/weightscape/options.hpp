#pragma once

// The jobs' options, by the names that the command line and Python give them. Programs include
// <weightscape/weightscape.hpp>.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>
#include <weightscape/data.hpp>

#pragma GCC visibility push(default)

namespace weightscape::api {

// What every job takes.
struct Options {
  std::vector<std::string> set = {};  // overrides keys of the study, each as KEY=VALUE: "run.steps=2000"
  std::string device = "auto";        // or cpu, cpu:avx2 or the like, cuda, or cuda:0,2
  int threads = 0;                    // 0 for all the cores that the process was given
  std::string output = {};            // a file for the result, which the same call resumes
  bool force = false;                 // replace a file that is in the way
  bool restart = false;               // discard this job's earlier work instead of resuming it
  double time_limit = 0;              // in seconds, or 0 for none

  // Both are called on the thread that runs the job.
  std::function<void(const std::string& message)> note = {};
  std::function<void(double done, double total, std::string_view unit)> progress = {};
  std::stop_token stop = {};
};

// Part of a map: axes at their nearest values, the number of a `point`, `sample` or `start`, and a
// `direction` of 1 for up or -1 for down.
using Picks = std::map<std::string, double>;

struct Shard {
  std::int64_t index = 0, count = 1;
};

// For the jobs whose items are independent.
struct BatchOptions {
  std::vector<std::string> datasets = {};  // keep only these, and the status
  std::optional<Shard> shard = {};         // compute one part, for `merge` to join
  bool dry_run = false;                    // only give the size and the time, in the summary
};

struct SpectrumOptions {
  Picks at = {};
  bool history = false;  // keep how the exponents converge, as an output or a window also does
  int window = 0;        // the steps of a finite-time exponent, or 0 for up to 100
};

struct MapOptions {
  Picks at = {};
  BatchOptions batch = {};
  std::optional<Source> from = {};  // an earlier result, whose cells are taken over where they are the same
};

struct StorageSetOptions {
  double chaos_margin = 0;  // the largest exponent must be above this, beyond its error
  double sync_margin = 0;   // the largest conditional one must be below minus this, beyond its error
  bool frozen = false;      // the paper's test as well: no positive exponent at any frozen drive
  double min_share = 1;     // of the box's cells that must be storable
  int checks = 2000;        // fresh points at which the box is checked
  std::string study = {};   // a file for the study with the box, which is also the attribute `boxed_study`
};

struct StoreOptions {
  std::vector<std::string> columns = {};  // the column for each input, by its heading or its number from 1
  bool scale = false;                     // map the range of each column on to the box
};

struct RecallOptions {
  std::vector<std::string> columns = {};
  bool continuous = false;      // all states carry over from one presentation to the next
  bool errors = false;          // keep every unit's error for every pattern
  bool trace = false;           // keep every unit's squared error at every step
  bool noise_by_value = false;  // a pattern's values fix its start and noise, in place of its row
  BatchOptions batch = {};
  bool signals =
      false;  // the rows are recorded signals in place of patterns, of memory.presentation + 1 samples
};

struct Interval {
  double low = 0, high = 0;
};

struct LearnOptions {
  std::vector<std::string> columns = {};
  double rate = 0;  // the share of the way that a unit moves to each pattern; 0 keeps it at their mean
  int epochs = 1;
  int max_units = 0;  // 0 for the study's memory.max_units
  bool scale = false;
  std::vector<Interval> bounds = {};  // a scale for these ranges: one for all columns, or one for each
};

enum class Goal : std::uint8_t { capacity, box };

struct DesignOptions {
  int neurons = 0, inputs = 0, weights = 0;  // 0 for the study's. The weights are those that are not zero
  std::vector<std::string> activations = {"tent", "sin", "tanh", "clip", "gauss", "logistic"};
  double max_weight = 5;
  Goal goal = Goal::capacity;
  double budget = 30;         // seconds of search, over all the runs of one job
  int rounds = 0;             // if not 0, exactly this many rounds instead, which makes it repeatable
  bool from_scratch = false;  // ignore the study's own weights
};

struct MergeOptions {
  bool compress = false;
  std::vector<std::string> datasets = {};
};

}  // namespace weightscape::api

#pragma GCC visibility pop
