#include "host/calls/calls.hpp"
#include "host/calls/summary.hpp"
#include "host/file/held.hpp"
#include "host/output/merge.hpp"

namespace weightscape::calls {

api::Result merge(Call& call, const std::vector<api::Source>& parts, const api::MergeOptions& options) {
  for (const api::Source& part : parts) call.protect({part.path});
  merge_results(parts, options, call.destination(), call.control);
  return call.deliver({});
}

api::Result repack(Call& call, const api::Source& result, const Names& datasets) {
  const auto bytes_in = [](const std::string& path) {
    return static_cast<std::int64_t>(std::filesystem::file_size(path));
  };
  if (!call.options().force) call.protect({result.path});
  open_result(result).require_whole_and_finished();
  const std::int64_t before = result.path.empty() ? 0 : bytes_in(result.path);
  merge_results({result}, {.compress = true, .datasets = datasets}, call.destination(), call.control);
  api::Result packed = call.deliver({});
  if (!result.path.empty()) packed.summary.add("bytes_before", before);
  packed.summary.add("bytes", bytes_in(packed.file));
  return packed;
}

api::Summary info(const api::Source& source) {
  const Result result = open_result(source);
  api::Summary summary = summarise(result, source.path);
  summary.add("format_version", result.layout().version);
  summary.add("program_version", result.layout().text_attribute("program_version"));
  Names datasets;
  for (const std::string& name : result.data().datasets()) {
    const DatasetInfo dataset = result.data().info(name);
    Names sizes;
    for (std::size_t d = 0; d < dataset.dimensions.size(); ++d)
      sizes.push_back(text("{}: {}", dataset.dimensions[d], dataset.shape[d]));
    if (!dataset.is_scale) datasets.push_back(text("{} ({})", name, joined(sizes)));
  }
  summary.add("datasets", datasets);
  return summary;
}

api::Result read(const std::filesystem::path& path) { return to_arrays(Result(path).contents()); }

}  // namespace weightscape::calls
