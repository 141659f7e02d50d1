#include "tools/command.hpp"

namespace weightscape {

Command repack_command(Session& session) {
  struct Options {
    std::string result;
    Names datasets;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    return Report{calls::repack(*session.call, options->result, options->datasets).summary};
  };
  return Command{
      "repack",
      "Compresses a finished result, without loss",
      "With --force the output may be the result itself.\n\n"
      "Example: weightscape repack paper.h5 -o small.h5 --datasets lyapunov,positive_count",
      {{"RESULT", "", "A finished result", &options->result, true}, datasets_option(options->datasets)},
      run}
      .with(output_options(session, "SMALL.h5", true));
}

}  // namespace weightscape
