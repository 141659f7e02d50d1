#include "tools/command.hpp"

namespace weightscape {

Command study_command(Session& session) {
  const auto path = std::make_shared<std::string>();
  const auto run = [&session, path] {
    session.protect({*path});
    const std::string toml = to_toml(session.study_at(*path));
    Report report;
    if (session.output.empty()) {
      report.add("study", toml);
      report.show_only(toml);
    } else {
      Output(session.output).publish_text(toml, session.force);
      report.add("file", session.output);
    }
    return report;
  };
  return Command{
      "study",
      "Writes out a study, or that of one cell, sample or start of a map",
      "It has its defaults and tables written in, and gives the same bits as the map does there.\n\n"
      "Example: weightscape study ensemble.h5 --at g=2,sample=3 -o network.toml",
      {study_argument(*path), at_option(session), set_option(session)},
      run}
      .with(output_options(session, "STUDY.toml", false));
}

}  // namespace weightscape
