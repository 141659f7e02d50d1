#include "host/memory/storage_set.hpp"

#include "host/calls/calls.hpp"
#include "host/calls/summary.hpp"
#include "host/spelling.hpp"

namespace weightscape::calls {

api::Result storage_set(Call& call, const api::Source& map, const api::StorageSetOptions& options) {
  require_at_least(1, "checks", options.checks);
  const api::Options& common = call.options();
  call.protect({map.path});
  const Result mapped = open_result(map);
  if (!common.set.empty()) {
    const Names tables = mapped.study(common.set).tables;
    for (const std::string& output : {common.output, options.study}) protect(output, tables);
  }
  const StorageSet set(mapped, common.set, options);
  std::optional<Output> study_output;
  if (!options.study.empty()) {
    if (options.study == common.output || Hdf5File::is_hdf5(options.study))
      refuse("{}: that is a result. Name a TOML file.", spelt::option("study", options.study));
    study_output.emplace(options.study);
    // A job that has run before may find its own study there.
    if (common.output.empty() || !std::filesystem::exists(common.output))
      study_output->require_vacant(common.force);
  }
  std::optional<Layout> held =
      JobOutput(call.destination(), call.control).complete_whole(set.identity(), [&] {
        return set.find(open_devices(call.devices, set.workload(), call.control), call.control);
      });
  Contents found{held ? std::move(*held) : Result(common.output).with_constants(), {}};
  const std::optional<Study> boxed = study_output ? study_with_box(found.layout) : std::nullopt;
  api::Result result =
      common.output.empty() ? call.deliver(std::move(found)) : api::Result{summarise(found), common.output};
  if (boxed) {
    study_output->publish_text(
        "# memory.low and memory.high are the box that `weightscape storage-set` found.\n\n" +
            to_toml(*boxed),
        common.force);
    result.summary.add("study", options.study);
  } else if (study_output) {
    call.control.note(text("there is no box, so {} was not written", options.study));
  }
  return result;
}

}  // namespace weightscape::calls
