#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {

Command info_command(Session& /*session*/) {
  struct Options {
    std::string path;
    bool study = false;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [options] {
    const Result result(options->path);
    Report report = summarise(result);
    report.add("format_version", std::get<std::int64_t>(result.file().attributes("/").at("format_version")));
    report.add("program_version", result.layout().text_attribute("program_version"));
    Names datasets;
    for (const std::string& name : result.file().datasets()) {
      const DatasetInfo info = result.file().info(name);
      Names sizes;
      for (std::size_t d = 0; d < info.dimensions.size(); ++d)
        sizes.push_back(text("{}: {}", info.dimensions[d], info.shape[d]));
      if (!info.is_scale) datasets.push_back(text("{} ({})", name, joined(sizes)));
    }
    report.add("datasets", datasets);
    if (options->study) {
      report.add("study", result.layout().text_attribute("study"));
      report.show_only(result.layout().text_attribute("study"));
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
