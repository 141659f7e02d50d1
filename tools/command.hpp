#pragma once

// A command declares its arguments here, and main.cpp fills them from the command line.

#include <functional>
#include <memory>
#include <variant>

#include "host/calls/calls.hpp"
#include "tools/report.hpp"

namespace weightscape {

// Takes an option whose value has a notation of its own. It is called each time that the option is given.
using Parser = std::function<void(const std::string&)>;

struct Argument {
  std::string names;  // "STUDY" for a positional, or "-o,--output"
  std::string value_name;
  std::string help;
  std::variant<bool*, int*, double*, std::string*, Names*, Parser> target;  // an int counts from 1
  bool required = false;
  bool repeats = false;  // for a Parser. A list of Names always may
};

// The options that commands share, and the call that they make.
struct Session : api::Options {
  DeviceRequest devices;
  bool json = false, quiet = false;
  std::optional<Call> call;  // made once the arguments are in

  // Refuses an output that is one of the command's inputs, even with --force.
  void protect(const Names& inputs) const { weightscape::protect(output, inputs); }
};

struct Command {
  std::string name, summary, details;
  std::vector<Argument> arguments;
  std::function<Report()> run;

  Command& with(const std::vector<Argument>& more);
};

Argument study_argument(std::string& path);
Argument set_option(Session& session);
Argument at_option(api::Picks& at);
Argument from_option(std::optional<api::Source>& from);
Argument columns_option(Names& columns);
Argument datasets_option(Names& datasets);
Argument restart_option(Session& session);
Argument time_limit_option(Session& session);
std::vector<Argument> device_options(Session& session);
std::vector<Argument> output_options(Session& session, const std::string& value_name, bool required);
// For commands whose output is a job's checkpoint.
std::vector<Argument> batch_options(Session& session, api::BatchOptions& batch);

// For a result that is too large to print.
void require_output(const Session& session, const api::BatchOptions& batch);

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
