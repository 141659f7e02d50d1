#include "host/calls/summary.hpp"

#include <algorithm>
#include <cmath>

#include "host/map/coexistence.hpp"
#include "host/spectrum/regime.hpp"
#include "host/spelling.hpp"

namespace weightscape {
namespace {

using api::Summary;

constexpr std::int64_t items_at_once = 1 << 20;
constexpr std::int64_t most_items_shown = 64;
constexpr const char* stiff_note = "a stiff cell needs more steps than it may take: raise run.step_budget";

// The values of an array of this shape. More than two dimensions are folded into rows.
void add_array(Summary& summary, std::string key, const Column& values, const Shape& shape) {
  std::visit(
      [&]<class T>(const std::vector<T>& all) {
        if constexpr (std::is_same_v<T, std::string>) {
          summary.add(std::move(key), all);
        } else if (shape.size() > 1) {
          Summary::Rows rows;
          for (auto row = all.begin(); row != all.end(); row += shape.back())
            rows.emplace_back(row, row + shape.back());
          summary.add(std::move(key), rows);
        } else {
          using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;
          if (!shape.empty()) {
            summary.add(std::move(key), std::vector<Wide>(all.begin(), all.end()));
          } else {
            const bool missing = std::is_same_v<T, std::int16_t> && all[0] == static_cast<T>(-1);
            summary.add(std::move(key), missing ? Summary::Value() : Summary::Value(Wide{all[0]}));
          }
        }
      },
      values);
}

void add_fields(Summary& summary, const Layout& layout, const Tile& values) {
  if (layout.text_attribute("kind") == "capacity" && !layout.outer.empty())
    summary.add("swept", layout.outer);
  for (const std::string& name : layout.outer) {
    const Dimension& axis = layout.dimension(name);
    if (axis.type == Type::float64) add_array(summary, name, axis.coordinates(0, axis.size), {axis.size});
  }
  for (const Field& field : layout.fields) {
    if (field.name == status_field || !values.contains(field.name)) continue;
    Shape shape;
    for (const Names& dimensions : {layout.outer, field.inner}) {
      for (const std::string& dimension : dimensions) shape.push_back(layout.dimension(dimension).size);
    }
    add_array(summary, field.name, values.at(field.name), shape);
  }
  if (values.contains("max_units_reached") &&
      std::ranges::contains(values_of<std::uint8_t>(values, "max_units_reached"), 1))
    summary.add("note", "the search stopped at memory.max_units, so the capacity may be larger");
}

// One network's values, without its history.
void add_spectrum(Summary& summary, const Layout& layout, const Tile& values) {
  summary.add("status", std::string(name_of(Status{values_of<std::uint8_t>(values, status_field)[0]})));
  Layout brief = layout;
  if (layout.field("regime") != nullptr) {
    Names names;
    for (const std::uint8_t regime : values_of<std::uint8_t>(values, "regime"))
      names.emplace_back(name_of(Regime{regime}));
    if (names.size() > 1) {
      summary.add("regime", names);
    } else {
      summary.add("regime", names[0] == name_of(Regime::missing) ? Summary::Value() : names[0]);
    }
    std::erase_if(brief.fields, [](const Field& field) { return field.name == "regime"; });
  }
  std::erase_if(brief.fields, [](const Field& field) {
    return field.name.ends_with("_history") || field.name.ends_with("_finite_time");
  });
  add_fields(summary, brief, values);
  if (Status{values_of<std::uint8_t>(values, status_field)[0]} == Status::stiff)
    summary.add("note", std::string(stiff_note));
}

// For each cell of an ensemble along one short axis, and else over the whole map.
void add_chance_of_chaos(const Result& result, Summary& summary) {
  const Layout& layout = result.layout();
  const Dimension* axis =
      layout.outer.size() == 2 && layout.outer[1] == "sample" ? &layout.dimension(layout.outer[0]) : nullptr;
  if (axis != nullptr && (axis->size > most_items_shown || axis->type != Type::float64)) axis = nullptr;
  std::vector<double> chances(axis == nullptr ? 1 : axis->size);
  std::vector<double> known(chances.size());
  const std::int64_t each = layout.items() / std::ssize(chances);
  for_each_range(layout.items(), items_at_once, [&](Range range) {
    for (std::int64_t item = range.first;
         const double share : result.data().read<double>("chaotic_share", range)) {
      const std::int64_t place = item++ / each;
      if (std::isnan(share)) continue;
      chances[place] += share;
      known[place] += 1;
    }
  });
  std::ranges::transform(chances, known, chances.begin(), std::divides());
  if (axis != nullptr) add_array(summary, axis->name, axis->coordinates(0, axis->size), {axis->size});
  add_array(summary, "probability_of_chaos", chances, axis == nullptr ? Shape{} : Shape{axis->size});
}

void count_regimes(const Result& result, bool is_flow, std::int64_t stiff, Summary& summary) {
  const Layout& layout = result.layout();
  const Names datasets = regime_datasets(layout);
  if (datasets.empty() || !layout.field(datasets[0])->inner.empty()) return;
  const Study study = datasets.size() == 1 ? Study{} : result.study();
  std::array<std::int64_t, 256> counts{};
  for_each_range(layout.items(), items_at_once, [&](Range range) {
    const auto status = result.data().read<std::uint8_t>(status_field, range);
    Tile tile;
    for (const std::string& name : datasets) tile[name] = result.read(*layout.field(name), range);
    for (std::size_t i = 0; const std::uint8_t regime : regimes_in(tile, study))
      counts[regime] += status[i++] == pending_status ? 0 : 1;
  });
  for (const Regime regime : {Regime::stable, Regime::marginal, Regime::chaotic})
    summary.add(std::string(name_of(regime)), counts[static_cast<int>(regime)]);
  Names notes;
  if (counts[static_cast<int>(Regime::marginal)] > 0)
    notes.push_back(
        text("a longer run may settle the marginal cells: raise run.{}", is_flow ? "duration" : "steps"));
  if (stiff > 0) notes.push_back(stiff_note);
  if (!notes.empty()) summary.add("note", joined(notes, "; "));
}

void summarise_map(const Result& result, std::map<int, std::int64_t> statuses, Summary& summary) {
  summary.add("cells", result.layout().items());
  for (const Status status : {Status::ok, Status::diverged, Status::collapsed}) {
    summary.add(std::string(name_of(status)), statuses[static_cast<int>(status)]);
  }
  const Layout& layout = result.layout();
  const Field* status_info = layout.field(status_field);
  const bool is_flow = status_info != nullptr && status_info->description.contains(name_of(Status::stiff));
  const std::int64_t skipped = statuses[static_cast<int>(Status::skipped)];
  if (skipped > 0) summary.add("skipped", skipped);
  const std::int64_t stiff = statuses[static_cast<int>(Status::stiff)];
  if (is_flow) summary.add("stiff", stiff);
  const auto total = [&](const char* name, const auto& counts) {
    std::int64_t sum = 0;
    for_each_range(layout.items(), items_at_once, [&](Range range) {
      const auto status = result.data().read<std::uint8_t>(status_field, range);
      const auto values = result.data().read<std::int16_t>(name, range);
      for (std::int64_t i = 0; i < range.count; ++i) sum += status[i] == 0 && counts(values[i]) ? 1 : 0;
    });
    return sum;
  };
  const auto is_plain = [&](const char* name) {
    return layout.field(name) != nullptr && layout.field(name)->inner.empty();
  };
  count_regimes(result, is_flow, stiff, summary);
  if (is_plain("converged")) summary.add("converged", total("converged", [](int flag) { return flag == 1; }));
  if (skipped > 0) return;  // the rest would count the computed cells alone
  if (is_plain("attractor_count"))
    summary.add("multistable", total("attractor_count", [](int count) { return count > 1; }));
  if (is_plain("attractor") && result.data().has("attractor_number")) {
    summary.add("attractors", layout.dimension("attractor_number").size);
    if (result.data().has("attractor_is_continuum"))
      summary.add("continua",
                  std::ranges::count(result.data().read<std::uint8_t>("attractor_is_continuum"), 1));
    summary.add("on_none_of_them", total("attractor", [](int number) { return number < 0; }));
    summary.add("on_unlisted_cycles",
                total("attractor", [](int number) { return number == unlisted_attractor; }));
  }
  if (layout.shard.count == 1 && statuses[pending_status] == 0 && is_plain("chaotic_share"))
    add_chance_of_chaos(result, summary);
}

void summarise_recall(const Result& result, std::int64_t diverged, Summary& summary) {
  const Layout& layout = result.layout();
  const Datasets& data = result.data();
  const auto units = std::get<std::int64_t>(layout.attributes.at("unit_count"));
  summary.add("patterns", layout.items());
  summary.add("units", units);
  if (layout.field("winner") == nullptr) return;
  const bool has_patterns = layout.field("outside") != nullptr;
  const bool labelled = data.has("label") && data.has("unit_label") && layout.shard.count == 1;
  const Names unit_labels = labelled ? data.read<std::string>("unit_label") : Names{};
  std::int64_t recognised = 0;
  std::int64_t silent = 0;
  std::int64_t outside = 0;
  std::int64_t rightly = 0;
  for_each_range(layout.items(), items_at_once, [&](Range range) {
    const auto status = data.read<std::uint8_t>(status_field, range);
    const auto winners = data.read<std::int64_t>("winner", range);
    const Names labels = labelled ? data.read<std::string>("label", range) : Names{};
    if (has_patterns) outside += std::ranges::count(data.read<std::uint8_t>("outside", range), 1);
    for (std::int64_t i = 0; i < range.count; ++i) {
      if (status[i] == pending_status) continue;
      ++(winners[i] >= 0 ? recognised : silent);
      rightly += labelled && winners[i] >= 0 && unit_labels.at(winners[i]) == labels[i] ? 1 : 0;
    }
  });
  summary.add("recognised", recognised);
  if (labelled) summary.add("right_label", rightly);
  summary.add("unrecognised", silent);
  if (has_patterns) summary.add("outside_box", outside);
  if (silent == 0) return;
  std::string why = units == 0 ? "the bank is empty" : "no unit's error was within its tolerance";
  if (outside > 0) why += text("; {} of the patterns lie outside the storage box", outside);
  if (diverged > 0) why += text("; the transmitter diverged for {}", diverged);
  summary.add("note", text("winner is -1 for {} of {} patterns: {}", silent, layout.items(), why));
}

void summarise_bank(const Result& result, Summary& summary) {
  summary.add("units", result.layout().dimension("unit").size);
  summary.add("inputs", result.data().read<std::string>("input"));
  if (const auto tolerances = result.data().read<double>("tolerance"); !tolerances.empty()) {
    const auto [least, most] = std::ranges::minmax(tolerances);
    summary.add("tolerance_range", std::vector{least, most});
  }
  if (result.data().has("assignment")) {
    const auto assignment = result.data().read<std::int64_t>("assignment");
    summary.add("patterns", std::ssize(assignment));
    summary.add("unassigned", std::ranges::count(assignment, -1));
  }
  summary.add("scaled", result.data().has("data_low"));
}

void add_storage_set(Summary& summary, const Layout& set) {
  summary.add("inputs", set.outer);
  summary.add("cells", set.items());
  for (const Constant& constant : set.constants) {
    if (constant.dimensions.empty()) add_array(summary, constant.name, constant.values, {});
    if (constant.dimensions == Names{"input"})
      add_array(summary, constant.name, constant.values, {set.extent({"input"})});
  }
  summary.add("box_search", set.text_attribute("box_search"));
  if (set.constant<std::int64_t>("storable_cells")[0] == 0) {
    summary.add("note", "the storage set is empty: no cell is both chaotic and followed by a receiver");
  } else if (set.constant<double>("volume")[0] == 0) {
    summary.add("note", "the storable cells are too scattered to hold a box: try a finer map, or " +
                            spelt::option("min_share"));
  }
}

}  // namespace

Summary summarise(const Result& result, const std::string& file) {
  const Layout& layout = result.layout();
  std::map<int, std::int64_t> statuses = result.count_statuses();
  Summary summary;
  if (!file.empty()) summary.add("file", file);
  summary.add("kind", result.kind());
  if (layout.shard.count > 1) summary.add("shard", text("{}/{}", layout.shard.index, layout.shard.count));
  const bool has_cells = result.kind() == "map" || result.kind() == "orbit";
  if (has_cells) summarise_map(result, statuses, summary);
  if (result.kind() == "spectrum") {
    const Contents contents = result.contents();
    add_spectrum(summary, contents.layout, contents.values);
  }
  if (result.kind() == "recall")
    summarise_recall(result, statuses[static_cast<int>(Status::diverged)], summary);
  if (result.kind() == "bank") summarise_bank(result, summary);
  if (result.kind() == "storage-set") add_storage_set(summary, result.with_constants());
  if (!has_cells && result.kind() != "spectrum" && layout.shard.count == 1 &&
      layout.items() <= most_items_shown) {
    Tile values;
    for (const Field& field : layout.fields) {
      if (result.kind() == "capacity" || (field.inner.empty() && field.name != "recalled_label"))
        values[field.name] = result.read(field, {0, layout.items()});
    }
    add_fields(summary, layout, values);
  }
  if (layout.field(status_field) != nullptr) summary.add("pending", statuses[pending_status]);
  summary.add("complete", statuses[pending_status] == 0);
  summary.add("device", layout.text_attribute("device"));
  return summary;
}

Summary summarise(const Contents& contents) {
  const Layout& layout = contents.layout;
  const std::string kind = layout.text_attribute("kind");
  Summary summary;
  if (kind == "storage-set") add_storage_set(summary, layout);
  if (kind == "spectrum") add_spectrum(summary, layout, contents.values);
  if (kind == "capacity") add_fields(summary, layout, contents.values);
  if (kind == "spectrum" || kind == "capacity") summary.add("device", layout.text_attribute("device"));
  return summary;
}

}  // namespace weightscape
