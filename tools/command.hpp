#pragma once

// A command declares its arguments here, and main.cpp alone turns them into a parser.

#include <functional>
#include <memory>
#include <variant>

#include "host/job/file_job.hpp"
#include "tools/report.hpp"

namespace weightscape {

struct Argument {
  std::string names;  // "STUDY" for a positional, or "-o,--output"
  std::string value_name;
  std::string help;
  std::variant<bool*, int*, double*, std::string*, Names*> target;
  bool required = false;
};

// The options that commands share, and the job's link to the terminal.
struct Session {
  Names settings;
  DeviceRequest devices;
  std::string output, shard, time_limit;
  Names datasets;
  bool json = false, quiet = false, force = false, restart = false, dry_run = false;
  Control control;

  [[nodiscard]] Destination destination() const { return {output, force, restart}; }
  [[nodiscard]] Names kept_datasets() const;
  // The time limit counts from here.
  void start_clock();
  // Refuses an output that is one of the command's inputs, even with --force.
  void protect(const Names& inputs) const;
  // The same, but a result may be resumed from the study that it holds.
  void protect_study(const std::string& path) const;
  // The same, but a bank may replace itself, with --force.
  void protect_bank_sources(const std::string& study_or_bank, const std::string& patterns) const;
};

struct Command {
  std::string name, summary, details;
  std::vector<Argument> arguments;
  std::function<Report()> run;

  Command& with(const std::vector<Argument>& more);
};

Argument study_argument(std::string& path);
Argument set_option(Session& session);
std::vector<Argument> device_options(Session& session);
std::vector<Argument> output_options(Session& session, const std::string& value_name, bool required);
// For commands whose output is a job's checkpoint.
std::vector<Argument> job_options(Session& session);
Argument restart_option(Session& session);
Argument time_limit_option(Session& session);
Argument datasets_option(Session& session);

// In seconds.
double parse_duration(std::string_view option, const std::string& limit);

// Runs a job as those options ask, and reports on its result.
Report run_job_command(Job job, Session& session);

Command spectrum_command(Session& session);
Command map_command(Session& session);
Command storage_set_command(Session& session);
Command store_command(Session& session);
Command recall_command(Session& session);
Command learn_command(Session& session);
Command design_command(Session& session);
Command capacity_command(Session& session);
Command merge_command(Session& session);
Command repack_command(Session& session);
Command plot_command(Session& session);
Command info_command(Session& session);
Command devices_command(Session& session);

}  // namespace weightscape
