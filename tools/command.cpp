#include "tools/command.hpp"

#include <cmath>

#include "tools/notation.hpp"

namespace weightscape {
namespace {

void add_picks(api::Picks& at, const std::string& list) {
  for (const std::string& one : split(list, ',')) {
    const Names sides = split(one, '=');
    if (sides.size() != 2) refuse("--at {}: write it as NAME=VALUE, such as p0=0.5.", one);
    const std::string name(trimmed(sides[0]));
    if (!at.emplace(name, parse_pick(name, sides[1])).second)
      refuse("--at {}: '{}' is given twice.", one, name);
  }
}

api::Shard parse_shard(const std::string& written) {
  const Names parts = split(written, '/');
  const auto whole = [&](const std::string& part) {
    const double number = parse_number(part).value_or(NAN);
    if (parts.size() != 2 || !(std::abs(number) < 0x1p53) || number != std::floor(number))
      refuse("--shard {}: write K/N, where K counts from 0 to N - 1.", written);
    return static_cast<std::int64_t>(number);
  };
  return {whole(parts.front()), whole(parts.back())};
}

}  // namespace

Command& Command::with(const std::vector<Argument>& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
  return *this;
}

std::vector<Command> library_commands(Session& session) {
  std::vector<Command> commands;
  for (const auto make : {spectrum_command, map_command, orbit_command, storage_set_command, store_command,
                          recall_command, learn_command, capacity_command, design_command, merge_command,
                          repack_command, study_command, info_command, devices_command}) {
    commands.push_back(make(session));
  }
  return commands;
}

const Command& command_named(const std::vector<Command>& commands, const std::string& name) {
  Names names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  refuse("there is no command '{}'. {}", name, suggestion(name, names));
}

Argument study_argument(std::string& path) {
  return {"STUDY", "", "A study file, or a result, which holds its study", &path, true};
}

Argument set_option(Session& session) {
  return {"--set", "KEY=VALUE",
          "Override a study key: run.steps=2000, axis.p0.count=64. parameters.p0=0.3 also pins that axis",
          &session.set};
}

Argument at_option(api::Picks& at) {
  return {"--at",
          "NAME=VALUE,...",
          "Part of the map: an axis at its nearest value, or sample=3, point=7, start=1, direction=down",
          [&at](const std::string& list) { add_picks(at, list); },
          false,
          true};
}

Argument from_option(std::optional<api::Source>& from) {
  return {"--from", "OLD.h5",
          "Take over the cells that an earlier result has at the same parameters and settings",
          [&from](const std::string& path) { from = path; }};
}

Argument columns_option(Names& columns) {
  return {"--columns", "NAME,...", "The column for each input, by its heading or its number from 1",
          [&columns](const std::string& list) { append_list(columns, list); }};
}

std::vector<Argument> device_options(Session& session) {
  return {{"--device", "DEVICE", "auto (default), cpu, cpu:avx2 or the like, cuda (all GPUs), or cuda:0,2",
           &session.devices.device},
          {"--threads", "N", "CPU threads (default: the cores that the job was given)",
           &session.devices.threads}};
}

std::vector<Argument> output_options(Session& session, const std::string& value_name, bool required) {
  return {{"-o,--output", value_name, "The file to write", &session.output, required},
          {"--force", "", "Replace a file that is in the way", &session.force}};
}

Argument restart_option(Session& session) {
  return {"--restart", "", "Discard this job's earlier work instead of resuming it", &session.restart};
}

Argument datasets_option(Names& datasets) {
  return {"--datasets",
          "NAME,...",
          "Keep only these datasets (and the status)",
          [&datasets](const std::string& list) { append_list(datasets, list); },
          false,
          true};
}

Argument time_limit_option(Session& session) {
  return {"--time-limit", "TIME", "Stop with exit status 75 after this long: 90, 45m, 1h30m or 01:30:00",
          [&session](const std::string& time) { session.time_limit = parse_duration("time_limit", time); }};
}

std::vector<Argument> batch_options(Session& session, api::BatchOptions& batch) {
  return {restart_option(session),
          time_limit_option(session),
          {"--shard", "K/N", "Compute part K of N, from 0, for `merge` to join",
           [&batch](const std::string& shard) { batch.shard = parse_shard(shard); }},
          datasets_option(batch.datasets),
          {"--dry-run", "", "Write nothing: print the size, and the time that a short trial suggests",
           &batch.dry_run}};
}

void require_output(const Session& session, const api::BatchOptions& batch) {
  if (session.output.empty() && !batch.dry_run) refuse("--output is required, unless this is a --dry-run.");
}

}  // namespace weightscape
