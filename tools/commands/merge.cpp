#include "host/output/merge.hpp"

#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {

Command merge_command(Session& session) {
  struct Options {
    Names parts;
    bool compress = false;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    session.protect(options->parts);
    merge_results(options->parts,
                  {options->compress ? Storage::compressed : Storage::contiguous, session.kept_datasets()},
                  session.destination(), session.control);
    return summarise(Result(session.output));
  };
  return Command{"merge",
                 "Joins the results of --shard K/N",
                 "It names any part that is missing, unfinished, repeated or foreign. The parts are left as "
                 "they are.\n\n"
                 "Example: weightscape merge part-*.h5 -o whole.h5",
                 {{"PART", "", "Every shard of one job, in any order", &options->parts, true},
                  {"--compress", "", "Compress the whole, as `repack` does", &options->compress},
                  datasets_option(session)},
                 run}
      .with(output_options(session, "WHOLE.h5", true));
}

}  // namespace weightscape
