#pragma once

#include <weightscape/data.hpp>
#include <weightscape/options.hpp>

#include "host/file/source.hpp"
#include "host/job/job.hpp"
#include "host/output/job_output.hpp"

namespace weightscape {

// One call of one job: its options, and what every job does with them.
class Call {
 public:
  // The time limit counts from here. Make it on the thread that will run the job.
  explicit Call(api::Options options);

  [[nodiscard]] const api::Options& options() const { return options_; }
  [[nodiscard]] Destination destination() const;

  // Refuses an output that is one of these inputs, even with `force`.
  void protect(const Names& inputs) const;
  // With the settings. Refuses an output that is one of its tables.
  [[nodiscard]] Study study(const api::Source& source) const;
  // The same for a job that may resume a result from the study that it holds.
  [[nodiscard]] Study resumable_study(const api::Source& source);

  // Runs the job into the output or into memory.
  api::Result run(Job job, const api::BatchOptions& batch);
  // For the caller: this result, or else the one that the output holds.
  [[nodiscard]] api::Result deliver(std::optional<Contents> contents) const;

  Control control;
  DeviceRequest devices;
  bool joins_ranks = false;  // under an MPI launcher, it shares the job with the other ranks

 private:
  [[nodiscard]] api::Summary dry_run(const Job& job);
  [[nodiscard]] Contents run_without_file(const Job& job);

  api::Options options_;
  bool output_is_input_ = false;
  std::stop_callback<std::function<void()>> on_stop_;
};

// Refuses an output that is one of the inputs, under any name.
void protect(const std::string& output, const Names& inputs);

// Refuses a value of an option that is below the least.
void require_at_least(int least, std::string_view option, int value);

}  // namespace weightscape
