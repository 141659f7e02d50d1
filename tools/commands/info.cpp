#include "tools/command.hpp"

namespace weightscape {

Command info_command(Session& /*session*/) {
  struct Options {
    std::string path;
    bool study = false;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [options] {
    Report report{calls::info(options->path)};
    if (options->study) {
      report.plain = Result(options->path).layout().text_attribute("study");
      report.summary.add("study", report.plain);
    }
    return report;
  };
  return {
      "info",
      "What a result holds, and how complete it is",
      "It may be run while a job writes the file.\n\nExample: weightscape info paper.h5 --study > again.toml",
      {{"RESULT", "", "A result file", &options->path, true},
       {"--study", "", "Print the study that made it", &options->study}},
      run};
}

}  // namespace weightscape
