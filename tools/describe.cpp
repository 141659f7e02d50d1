#include "tools/describe.hpp"

#include "host/spectrum/spectra.hpp"

namespace weightscape {
namespace {

constexpr std::int64_t items_at_once = 1 << 20;

void summarise_map(const Result& result, std::map<int, std::int64_t> statuses, Report& report) {
  report.add("cells", result.layout().items());
  for (const Status status : {Status::ok, Status::diverged, Status::collapsed}) {
    report.add(std::string(name_of(status)), statuses[static_cast<int>(status)]);
  }
  if (result.layout().field("positive_count") == nullptr) return;
  std::int64_t chaotic = 0;
  for_each_range(result.layout().items(), items_at_once, [&](Range range) {
    const auto status = result.file().read<std::uint8_t>(status_field, range);
    const auto positive = result.file().read<std::int16_t>("positive_count", range);
    // A count is missing from an ok cell only if every exponent computed is positive.
    for (std::int64_t i = 0; i < range.count; ++i) chaotic += status[i] == 0 && positive[i] != 0 ? 1 : 0;
  });
  report.add("chaotic", chaotic);
}

}  // namespace

Report summarise(const Result& result) {
  const Layout& layout = result.layout();
  std::map<int, std::int64_t> statuses = result.count_statuses();
  Report report;
  report.add("file", result.name());
  report.add("kind", result.kind());
  if (layout.shard.count > 1) report.add("shard", text("{}/{}", layout.shard.index, layout.shard.count));
  if (result.kind() == "map") summarise_map(result, statuses, report);
  if (layout.field(status_field) != nullptr) report.add("pending", statuses[pending_status]);
  report.add("complete", statuses[pending_status] == 0);
  report.add("device", layout.text_attribute("device"));
  return report;
}

void add_fields(Report& report, const Layout& layout, const Tile& values) {
  for (const Field& field : layout.fields) {
    if (field.name == status_field) continue;
    Shape shape;
    for (const Names& dimensions : {layout.outer, field.inner}) {
      for (const std::string& dimension : dimensions) shape.push_back(layout.dimension(dimension).size);
    }
    report.add(field.name, values.at(field.name), shape);
  }
}

}  // namespace weightscape
