#include "tools/command.hpp"

namespace weightscape {

Command study_command(Session& session) {
  struct Options {
    std::string study;
    api::Picks at;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    const std::string toml = calls::study(*session.call, options->study, options->at);
    Report report{.plain = session.output.empty() ? toml : ""};
    if (session.output.empty()) report.summary.add("study", toml);
    if (!session.output.empty()) report.summary.add("file", session.output);
    return report;
  };
  return Command{
      "study",
      "Writes out a study, or that of one cell, sample or start of a map",
      "It has its defaults and tables written in, and gives the same bits as the map does there.\n\n"
      "Example: weightscape study ensemble.h5 --at g=2,sample=3 -o network.toml",
      {study_argument(options->study), at_option(options->at), set_option(session)},
      run}
      .with(output_options(session, "STUDY.toml", false));
}

}  // namespace weightscape
