#include "host/memory/storage_set.hpp"

#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {

Command storage_set_command(Session& session) {
  struct Options {
    std::string map, study;
    StorageOptions storage;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    session.protect({options->map});
    const Result map(options->map);
    if (!session.settings.empty()) {
      const Names tables = map.study(session.settings).tables;
      for (const std::string& output : {session.output, options->study}) protect(output, tables);
    }
    const StorageSet set(map, session.settings, options->storage);
    std::optional<Output> study_output;
    if (!options->study.empty()) {
      if (options->study == session.output || Hdf5File::is_hdf5(options->study))
        refuse("--study {}: that is a result. Name a TOML file.", options->study);
      study_output.emplace(options->study);
      // A command that has run before may find its own study there.
      if (session.output.empty() || !std::filesystem::exists(session.output))
        study_output->require_vacant(session.force);
    }
    const auto find = [&] {
      return set.find(open_devices(session.devices, set.workload(), session.control), session.control);
    };
    if (!session.output.empty()) {
      Output output(session.output);
      write_once(output, set.identity(), session.destination(), session.control, find);
    }
    Layout found = session.output.empty() ? find() : Result(session.output).with_constants();
    Report report;
    add_storage_set(report, found);
    if (const std::optional<Study> study = study_with_box(found); study && study_output) {
      study_output->publish_text(
          "# memory.low and memory.high are the box that `weightscape storage-set` found.\n\n" +
              to_toml(*study),
          session.force);
      report.add("study", options->study);
    } else if (study_output) {
      session.control.note(text("there is no box, so {} was not written", options->study));
    }
    if (session.output.empty()) report.contents = {std::move(found), {}};
    return report;
  };
  StorageOptions& storage = options->storage;
  return Command{
      "storage-set",
      "The cells of a map that can store a pattern, and the largest box of them",
      "A cell is storable if it is chaotic, its conditional exponents are negative, and a real receiver "
      "locks.\n"
      "Pin each axis that is not an input with --set parameters.NAME=VALUE.\n\n"
      "Example: weightscape storage-set paper.h5 -o set.h5 --study boxed.toml",
      {{"MAP", "", "A finished map with conditional spectra", &options->map, true},
       {"--study", "OUT.toml", "Write the study again, with the box as its memory's", &options->study},
       {"--chaos-margin", "NATS", "The largest exponent must be above this (default 0)",
        &storage.criteria.chaos_margin},
       {"--sync-margin", "NATS", "The largest conditional exponent must be below minus this (default 0)",
        &storage.criteria.sync_margin},
       {"--frozen", "", "Also apply the paper's test: no positive exponent at any frozen drive",
        &storage.criteria.frozen},
       {"--min-share", "SHARE", "Let the box hold holes, if this share of its cells is storable (default 1)",
        &storage.min_share},
       {"--checks", "N", "Fresh points at which the box is checked (default 2000)", &storage.checks},
       set_option(session),
       restart_option(session)},
      run}
      .with(output_options(session, "SET.h5", false))
      .with(device_options(session));
}

}  // namespace weightscape
