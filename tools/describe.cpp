#include "tools/describe.hpp"

#include <algorithm>
#include <cmath>

#include "host/map/coexistence.hpp"
#include "host/spectrum/regime.hpp"

namespace weightscape {
namespace {

constexpr std::int64_t items_at_once = 1 << 20;
constexpr std::int64_t most_items_shown = 64;

// For each cell of an ensemble along one short axis, and else over the whole map.
void add_chance_of_chaos(const Result& result, Report& report) {
  const Layout& layout = result.layout();
  const Dimension* axis =
      layout.outer.size() == 2 && layout.outer[1] == "sample" ? &layout.dimension(layout.outer[0]) : nullptr;
  if (axis != nullptr && (axis->size > most_items_shown || axis->type != Type::float64)) axis = nullptr;
  std::vector<double> chances(axis == nullptr ? 1 : axis->size);
  std::vector<double> known(chances.size());
  const std::int64_t each = layout.items() / std::ssize(chances);
  for_each_range(layout.items(), items_at_once, [&](Range range) {
    for (std::int64_t item = range.first;
         const double share : result.file().read<double>("chaotic_share", range)) {
      const std::int64_t place = item++ / each;
      if (std::isnan(share)) continue;
      chances[place] += share;
      known[place] += 1;
    }
  });
  std::ranges::transform(chances, known, chances.begin(), std::divides());
  if (axis != nullptr) report.add(axis->name, axis->coordinates(0, axis->size), {axis->size});
  report.add("probability_of_chaos", chances, axis == nullptr ? Shape{} : Shape{axis->size});
}

void count_regimes(const Result& result, Report& report) {
  const Layout& layout = result.layout();
  const Names datasets = regime_datasets(layout);
  if (datasets.empty() || !layout.field(datasets[0])->inner.empty()) return;
  const Study study = datasets.size() == 1 ? Study{} : result.study();
  std::array<std::int64_t, 256> counts{};
  for_each_range(layout.items(), items_at_once, [&](Range range) {
    const auto status = result.file().read<std::uint8_t>(status_field, range);
    Tile tile;
    for (const std::string& name : datasets) tile[name] = result.read(*layout.field(name), range);
    for (std::size_t i = 0; const std::uint8_t regime : regimes_in(tile, study))
      counts[regime] += status[i++] == 0 ? 1 : 0;
  });
  for (const Regime regime : {Regime::stable, Regime::marginal, Regime::chaotic})
    report.add(std::string(name_of(regime)), counts[static_cast<int>(regime)]);
  if (counts[static_cast<int>(Regime::marginal)] > 0)
    report.add("note", "a longer run may settle the marginal cells: raise run.steps");
}

void summarise_map(const Result& result, std::map<int, std::int64_t> statuses, Report& report) {
  report.add("cells", result.layout().items());
  for (const Status status : {Status::ok, Status::diverged, Status::collapsed}) {
    report.add(std::string(name_of(status)), statuses[static_cast<int>(status)]);
  }
  const Layout& layout = result.layout();
  const auto total = [&](const char* name, const auto& counts) {
    std::int64_t sum = 0;
    for_each_range(layout.items(), items_at_once, [&](Range range) {
      const auto status = result.file().read<std::uint8_t>(status_field, range);
      const auto values = result.file().read<std::int16_t>(name, range);
      for (std::int64_t i = 0; i < range.count; ++i) sum += status[i] == 0 && counts(values[i]) ? 1 : 0;
    });
    return sum;
  };
  const auto is_plain = [&](const char* name) {
    return layout.field(name) != nullptr && layout.field(name)->inner.empty();
  };
  count_regimes(result, report);
  if (is_plain("converged")) report.add("converged", total("converged", [](int flag) { return flag == 1; }));
  if (is_plain("attractor_count"))
    report.add("multistable", total("attractor_count", [](int count) { return count > 1; }));
  if (is_plain("attractor") && result.file().has("attractor_number")) {
    report.add("attractors", layout.dimension("attractor_number").size);
    if (result.file().has("attractor_is_continuum"))
      report.add("continua",
                 std::ranges::count(result.file().read<std::uint8_t>("attractor_is_continuum"), 1));
    report.add("on_none_of_them", total("attractor", [](int number) { return number < 0; }));
    report.add("on_unlisted_cycles",
               total("attractor", [](int number) { return number == unlisted_attractor; }));
  }
  if (layout.shard.count == 1 && statuses[pending_status] == 0 && is_plain("chaotic_share"))
    add_chance_of_chaos(result, report);
}

void summarise_recall(const Result& result, std::int64_t diverged, Report& report) {
  const Layout& layout = result.layout();
  const Hdf5File& file = result.file();
  const auto units = std::get<std::int64_t>(layout.attributes.at("unit_count"));
  report.add("patterns", layout.items());
  report.add("units", units);
  if (layout.field("winner") == nullptr || layout.field("outside") == nullptr) return;
  const bool labelled = file.has("label") && file.has("unit_label") && layout.shard.count == 1;
  const Names unit_labels = labelled ? file.read<std::string>("unit_label") : Names{};
  std::int64_t recognised = 0;
  std::int64_t silent = 0;
  std::int64_t outside = 0;
  std::int64_t rightly = 0;
  for_each_range(layout.items(), items_at_once, [&](Range range) {
    const auto status = file.read<std::uint8_t>(status_field, range);
    const auto winners = file.read<std::int64_t>("winner", range);
    const Names labels = labelled ? file.read<std::string>("label", range) : Names{};
    outside += std::ranges::count(file.read<std::uint8_t>("outside", range), 1);
    for (std::int64_t i = 0; i < range.count; ++i) {
      if (status[i] == pending_status) continue;
      ++(winners[i] >= 0 ? recognised : silent);
      rightly += labelled && winners[i] >= 0 && unit_labels.at(winners[i]) == labels[i] ? 1 : 0;
    }
  });
  report.add("recognised", recognised);
  if (labelled) report.add("right_label", rightly);
  report.add("unrecognised", silent);
  report.add("outside_box", outside);
  if (silent == 0) return;
  std::string why = units == 0 ? "the bank is empty" : "no unit's error was within its tolerance";
  if (outside > 0) why += text("; {} of the patterns lie outside the storage box", outside);
  if (diverged > 0) why += text("; the transmitter diverged for {}", diverged);
  report.add("note", text("winner is -1 for {} of {} patterns: {}", silent, layout.items(), why));
}

void summarise_bank(const Result& result, Report& report) {
  report.add("units", result.layout().dimension("unit").size);
  report.add("inputs", result.file().read<std::string>("input"));
  if (const auto tolerances = result.file().read<double>("tolerance"); !tolerances.empty()) {
    const auto [least, most] = std::ranges::minmax(tolerances);
    report.add("tolerance_range", std::vector{least, most});
  }
  if (result.file().has("assignment")) {
    const auto assignment = result.file().read<std::int64_t>("assignment");
    report.add("patterns", std::ssize(assignment));
    report.add("unassigned", std::ranges::count(assignment, -1));
  }
  report.add("scaled", result.file().has("data_low"));
}

}  // namespace

void add_storage_set(Report& report, const Layout& set) {
  report.add("inputs", set.outer);
  report.add("cells", set.items());
  for (const Constant& constant : set.constants) {
    if (constant.dimensions.empty()) report.add(constant.name, constant.values, {});
    if (constant.dimensions == Names{"input"})
      report.add(constant.name, constant.values, {set.extent({"input"})});
  }
  report.add("box_search", set.text_attribute("box_search"));
  if (set.constant<std::int64_t>("storable_cells")[0] == 0) {
    report.add("note", "the storage set is empty: no cell is both chaotic and followed by a receiver");
  } else if (set.constant<double>("volume")[0] == 0) {
    report.add("note", "the storable cells are too scattered to hold a box: try a finer map, or --min-share");
  }
}

Report summarise(const Result& result) {
  const Layout& layout = result.layout();
  std::map<int, std::int64_t> statuses = result.count_statuses();
  Report report;
  report.add("file", result.name());
  report.add("kind", result.kind());
  if (layout.shard.count > 1) report.add("shard", text("{}/{}", layout.shard.index, layout.shard.count));
  const bool has_cells = result.kind() == "map" || result.kind() == "orbit";
  if (has_cells) summarise_map(result, statuses, report);
  if (result.kind() == "spectrum") {
    const Contents contents = result.contents();
    add_spectrum(report, contents.layout, contents.values);
  }
  if (result.kind() == "recall")
    summarise_recall(result, statuses[static_cast<int>(Status::diverged)], report);
  if (result.kind() == "bank") summarise_bank(result, report);
  if (result.kind() == "storage-set") add_storage_set(report, result.with_constants());
  if (!has_cells && result.kind() != "spectrum" && layout.shard.count == 1 &&
      layout.items() <= most_items_shown) {
    Tile values;
    for (const Field& field : layout.fields) {
      if (result.kind() == "capacity" || (field.inner.empty() && field.name != "recalled_label"))
        values[field.name] = result.read(field, {0, layout.items()});
    }
    add_fields(report, layout, values);
  }
  if (layout.field(status_field) != nullptr) report.add("pending", statuses[pending_status]);
  report.add("complete", statuses[pending_status] == 0);
  report.add("device", layout.text_attribute("device"));
  return report;
}

void add_spectrum(Report& report, const Layout& layout, const Tile& values) {
  report.add("status", std::string(name_of(Status{values_of<std::uint8_t>(values, status_field)[0]})));
  Layout brief = layout;
  if (layout.field("regime") != nullptr) {
    Names names;
    for (const std::uint8_t regime : values_of<std::uint8_t>(values, "regime"))
      names.emplace_back(name_of(Regime{regime}));
    if (names.size() > 1) {
      report.add("regime", names);
    } else {
      report.add("regime", names[0] == name_of(Regime::missing) ? Report::Value() : names[0]);
    }
    std::erase_if(brief.fields, [](const Field& field) { return field.name == "regime"; });
  }
  std::erase_if(brief.fields, [](const Field& field) { return std::ranges::count(field.inner, "step") > 0; });
  add_fields(report, brief, values);
}

void add_fields(Report& report, const Layout& layout, const Tile& values) {
  for (const std::string& name : layout.outer) {
    const Dimension& axis = layout.dimension(name);
    if (axis.type == Type::float64) report.add(name, axis.coordinates(0, axis.size), {axis.size});
  }
  for (const Field& field : layout.fields) {
    if (field.name == status_field || !values.contains(field.name)) continue;
    Shape shape;
    for (const Names& dimensions : {layout.outer, field.inner}) {
      for (const std::string& dimension : dimensions) shape.push_back(layout.dimension(dimension).size);
    }
    report.add(field.name, values.at(field.name), shape);
  }
}

}  // namespace weightscape
