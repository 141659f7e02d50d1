#include "host/output/merge.hpp"
#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {

Command repack_command(Session& session) {
  const auto path = std::make_shared<std::string>();
  const auto run = [&session, path] {
    if (!session.force) session.protect({*path});
    Result(*path).require_whole_and_finished();
    const auto before = static_cast<std::int64_t>(std::filesystem::file_size(*path));
    merge_results({*path}, {Storage::compressed, session.kept_datasets()}, session.destination(),
                  session.control);
    Report report = summarise(Result(session.output));
    report.add("bytes_before", before);
    report.add("bytes", static_cast<std::int64_t>(std::filesystem::file_size(session.output)));
    return report;
  };
  return Command{"repack",
                 "Compresses a finished result, without loss",
                 "With --force the output may be the result itself.\n\n"
                 "Example: weightscape repack paper.h5 -o small.h5 --datasets lyapunov,positive_count",
                 {{"RESULT", "", "A finished result", path.get(), true}, datasets_option(session)},
                 run}
      .with(output_options(session, "SMALL.h5", true));
}

}  // namespace weightscape
