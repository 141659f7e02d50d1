#include "tools/command.hpp"

namespace weightscape {

Command merge_command(Session& session) {
  struct Options : api::MergeOptions {
    Names parts;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    return Report{
        calls::merge(*session.call, {options->parts.begin(), options->parts.end()}, *options).summary};
  };
  return Command{"merge",
                 "Joins the results of --shard K/N",
                 "It names any part that is missing, unfinished, repeated or foreign. The parts are left as "
                 "they are.\n\n"
                 "Example: weightscape merge part-*.h5 -o whole.h5",
                 {{"PART", "", "Every shard of one job, in any order", &options->parts, true},
                  {"--compress", "", "Compress the whole, as `repack` does", &options->compress},
                  datasets_option(options->datasets)},
                 run}
      .with(output_options(session, "WHOLE.h5", true));
}

}  // namespace weightscape
