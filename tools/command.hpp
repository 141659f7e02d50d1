#pragma once

// A command declares its arguments here. main.cpp fills them from a command line, and the library from a
// call.

#include <functional>
#include <memory>
#include <variant>

#include "host/memory/bank.hpp"
#include "host/output/file_job.hpp"
#include "tools/report.hpp"

namespace weightscape {

// An int argument is a count, from 1 to this.
inline constexpr int largest_count = 1 << 30;

struct Argument {
  std::string names;  // "STUDY" for a positional, or "-o,--output"
  std::string value_name;
  std::string help;
  std::variant<bool*, int*, double*, std::string*, Names*> target;
  bool required = false;
};

// The options that commands share, and the job's link to the terminal.
struct Session {
  Names settings, picks;
  DeviceRequest devices;
  std::string output, shard, time_limit;
  Names datasets;
  std::string columns;
  bool output_is_input = false;
  bool json = false, quiet = false, force = false, restart = false, dry_run = false;
  Control control;
  // The caller is a program, which may hold the inputs itself, and takes a result that has no output.
  bool embedded = false;
  std::optional<std::string> study_text;
  std::optional<PatternArray> pattern_array;

  // These refuse an output that is one of the study's tables.
  [[nodiscard]] Study study(const std::string& path) const;
  // The part of it that --at picks.
  [[nodiscard]] Study study_at(const std::string& path);
  [[nodiscard]] Bank bank(const std::string& study_or_bank) const;
  // The bank takes the names of their columns, unless it has some.
  [[nodiscard]] Patterns patterns(const std::string& source, Bank& bank) const;
  [[nodiscard]] Destination destination() const {
    return {output, force, restart, embedded, output_is_input};
  }
  [[nodiscard]] Names kept_datasets() const;
  // The time limit counts from here.
  void start_clock();
  // Refuses an output that is one of the command's inputs, even with --force.
  void protect(const Names& inputs) const;
  // The same, but a result may be resumed from the study that it holds.
  void protect_study(const std::string& path);
  // The same, but a bank may replace itself, with --force.
  void protect_bank_sources(const std::string& study_or_bank, const std::string& patterns) const;
};

// Refuses an output that is one of the inputs, under any name.
void protect(const std::string& output, const Names& inputs);

// Whether it was --set that gave the study its memory.tolerance.
bool sets_tolerance(const Study& study);

struct Command {
  std::string name, summary, details;
  std::vector<Argument> arguments;
  std::function<Report()> run;

  Command& with(const std::vector<Argument>& more);
};

Argument study_argument(std::string& path);
Argument set_option(Session& session);
Argument at_option(Session& session);
Argument columns_option(Session& session);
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
// An empty report that holds the result.
Report run_without_file(const Job& job, Session& session);

// All that compute, in the order of the help.
std::vector<Command> library_commands(Session& session);
const Command& command_named(const std::vector<Command>& commands, const std::string& name);

Command spectrum_command(Session& session);
Command map_command(Session& session);
Command orbit_command(Session& session);
Command storage_set_command(Session& session);
Command store_command(Session& session);
Command recall_command(Session& session);
Command learn_command(Session& session);
Command design_command(Session& session);
Command capacity_command(Session& session);
Command merge_command(Session& session);
Command repack_command(Session& session);
Command study_command(Session& session);
Command info_command(Session& session);
Command devices_command(Session& session);

}  // namespace weightscape
