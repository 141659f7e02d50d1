#include "tools/command.hpp"

#include "host/file/result.hpp"
#include "host/map/pick.hpp"

namespace weightscape {

Study Session::study(const std::string& path) const {
  Study found = study_text ? parse_study(*study_text, "study", settings) : load_study(path, settings);
  protect(found.tables);
  return found;
}

Study Session::study_at(const std::string& path) { return pick(study(path), picks, devices, control); }

Bank Session::bank(const std::string& study_or_bank) const {
  Bank found = study_text ? Bank{study("")} : open_bank(study_or_bank, settings);
  require_memory(found.study, true);
  protect(found.study.tables);
  return found;
}

Patterns Session::patterns(const std::string& source, Bank& bank) const {
  WantedColumns wanted{{}, bank.columns, bank.study.memory->inputs};
  for (const std::string& name : columns.empty() ? Names{} : split(columns, ','))
    wanted.chosen.emplace_back(trimmed(name));
  Patterns found =
      pattern_array ? take_patterns(*pattern_array, wanted, control) : read_patterns(source, wanted, control);
  if (bank.columns.empty()) bank.columns = found.columns;
  return found;
}

bool sets_tolerance(const Study& study) { return study.place("memory.tolerance").starts_with("--set "); }

void protect(const std::string& output, const Names& inputs) {
  for (const std::string& input : inputs) {
    if (std::error_code error; std::filesystem::equivalent(input, output, error)) {
      refuse("{}: this is an input of the command, so it cannot be its output. Choose another name.", output);
    }
  }
}

void Session::protect(const Names& inputs) const { weightscape::protect(output, inputs); }

void Session::protect_study(const std::string& path) {
  if (force || !Hdf5File::is_hdf5(path)) protect({path});
  std::error_code error;
  output_is_input = std::filesystem::equivalent(path, output, error);
}

void Session::protect_bank_sources(const std::string& study_or_bank, const std::string& patterns) const {
  protect({is_bank(study_or_bank) ? "" : study_or_bank, patterns});
}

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
          &session.settings};
}

Argument at_option(Session& session) {
  return {"--at", "NAME=VALUE,...",
          "Part of the map: an axis at its nearest value, or sample=3, point=7, start=1, direction=down",
          &session.picks};
}

Argument columns_option(Session& session) {
  return {"--columns", "NAME,...", "The column for each input, by its heading or its number from 1",
          &session.columns};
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

}  // namespace weightscape
