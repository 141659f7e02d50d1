#include "host/map/earlier_map.hpp"

#include <utility>

#include "host/spelling.hpp"
#include "kernels/spectrum/launch.hpp"

namespace weightscape {
namespace {

// Without what only chooses the cells, or has no bearing on them.
std::string settings_of(Study study) {
  for (const std::string& name : study.used_parameters()) study.parameters[name] = 0;
  std::erase_if(study.parameters, [used = study.used_parameters()](const auto& entry) {
    return !std::ranges::contains(used, entry.first);
  });
  study.axes.clear();
  study.memory.reset();
  study.run.sobol = study.run.listed = study.run.refine = 0;
  if (study.ensemble) study.ensemble->samples = 1;
  return to_toml(study);
}

Study study_of_map(const Result& result) {
  if (result.kind() != "orbit") result.require_kind("map", "map");
  require_whole(result.layout(), result.name());
  return result.study();
}

Survey survey_of(const Study& study) { return {study, parameter_axes(study)}; }

bool are_alike(const Dimension& one, const Dimension& other) {
  return one.size == other.size && one.coordinates(0, one.size) == other.coordinates(0, other.size);
}

}  // namespace

EarlierMap::EarlierMap(Result result)
    : result_(std::move(result)), survey_(survey_of(study_of_map(result_))) {
  const Grid& grid = survey_.grid();
  for (const Axis& axis : grid.axes()) {
    auto& places = places_.emplace_back();
    for (std::size_t i = 0; !grid.is_list() && i < axis.values.size(); ++i) places.emplace(axis.values[i], i);
  }
  std::vector<double> point(survey_.parameters().size());
  for (std::int64_t cell = 0; grid.is_list() && cell < grid.cells(); ++cell) {
    grid.write_point(cell, point.data());
    points_.emplace(point, cell);
  }
}

std::string EarlierMap::why_useless(const Survey& survey, const Layout& layout) const {
  const Layout& there = result_.layout();
  if (there.version < 2) return "an earlier release computed it, in another way";
  if (const Names keys = study_differences(settings_of(survey_.study()), settings_of(survey.study()));
      !keys.empty())
    return "it differs in " + joined(keys, "; ");
  if (there.text_attribute("kind") != layout.text_attribute("kind")) return "it is another kind of result";
  if (!survey.study().run.continuation.empty()) return "a continuation's cells depend on those before them";
  if (const Field* numbers = layout.field("attractor"); numbers != nullptr && numbers->inner.empty())
    return "each map of basins numbers its own attractors";
  std::vector<Dimension> outer;
  for (const Axis& axis : survey_.grid().axes()) outer.push_back(dimension_of(axis));
  if (survey_.grid().is_list()) outer = {counting_dimension("point", survey_.grid().cells())};
  if (survey_.study().ensemble) outer.push_back(counting_dimension("sample", survey_.samples()));
  const auto is_there = [&](const Dimension& dimension, const std::string& name) {
    return dimension.name == name && are_alike(dimension, there.dimension(name));
  };
  if (!std::ranges::equal(outer, there.outer, is_there)) return "its axes are no longer those of its study";
  for (const Field& field : layout.fields) {
    const Field* stored = there.field(field.name);
    const auto is_whole = [&](const std::string& name) { return is_there(layout.dimension(name), name); };
    if (stored == nullptr || stored->type != field.type || stored->inner != field.inner ||
        !std::ranges::all_of(field.inner, is_whole))
      return text("it lacks the dataset '{}', which {} could leave out", field.name,
                  spelt::option("datasets"));
  }
  return "";
}

bool EarlierMap::serves(const Survey& survey, const Layout& layout, const Control& control) const {
  const std::string why = why_useless(survey, layout);
  if (why.empty()) note_near_misses(survey, control);
  if (!why.empty()) control.note(text("taking no cell from {}: {}", result_.name(), why));
  return why.empty();
}

// In chaos the last bit of a parameter changes the result, so such a cell is not the same.
void EarlierMap::note_near_misses(const Survey& survey, const Control& control) const {
  for (const Axis& axis : survey.grid().axes()) {
    const Axis* earlier = survey_.study().axis(axis.name);
    if (earlier == nullptr || !earlier->values.empty() || survey_.grid().is_list() || axis.count > 1000000)
      continue;
    const auto misses = std::ranges::count_if(numbers_from(0, axis.count), [&](std::int64_t i) {
      const double gap = std::abs(axis.value(i) - earlier->value(earlier->nearest(axis.value(i))));
      return gap > 0 && gap < 1e-14 * std::abs(earlier->to - earlier->from);
    });
    if (misses == 0) continue;
    control.note(text(
        "{} values of '{}' differ from those in {} by rounding alone, and are computed again. Steps such as "
        "1/64 or 3/512 avoid that, as does a list of values",
        misses, axis.name, result_.name()));
  }
}

std::int64_t EarlierMap::place_of(std::size_t axis, double value) const {
  const Axis& own = survey_.grid().axes()[axis];
  if (own.values.empty()) return own.value(own.nearest(value)) == value ? own.nearest(value) : -1;
  const auto found = places_[axis].find(value);
  return found == places_[axis].end() ? -1 : found->second;
}

std::int64_t EarlierMap::cell_at(std::span<const double> point) const {
  const Grid& grid = survey_.grid();
  std::vector<double> wanted(std::from_range, point);
  if (grid.is_list()) return points_.contains(wanted) ? points_.at(wanted) : -1;
  const Names& parameters = survey_.parameters();
  std::int64_t cell = 0;
  for (std::size_t a = 0; const Axis& axis : grid.axes()) {
    const std::int64_t place =
        place_of(a++, point[std::ranges::find(parameters, axis.name) - parameters.begin()]);
    if (place < 0) return -1;
    cell = cell * axis.count + place;
  }
  grid.write_point(cell, wanted.data());  // with the parameters that it held fixed
  return std::ranges::equal(wanted, point) ? cell : -1;
}

Tile EarlierMap::complete(const Survey& survey, const Layout& layout, const std::vector<std::int64_t>& items,
                          const std::function<Tile(const std::vector<std::int64_t>&)>& source) {
  const PointSet points = survey.points(items);
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> there;
  for (std::int64_t row = 0; row < points.count; ++row) {
    const std::int64_t cell = cell_at(points.row(row));
    const std::int64_t sample = items[row] % survey.samples();
    if (cell < 0 || sample >= survey_.samples()) continue;
    rows.push_back(row);
    there.push_back(cell * survey_.samples() + sample);
  }
  Tile tile;
  const auto put = [&](const Field& field, const Column& values, const std::vector<std::int64_t>& at) {
    const std::size_t size = layout.item_bytes(field);
    const std::span<std::byte> to = bytes_of(tile.at(field.name));
    const std::byte* from = bytes_of(values).data();
    for (const std::int64_t row : at)
      std::copy_n(std::exchange(from, from + size), size, to.data() + row * size);
  };
  for (const Field& field : layout.fields)
    tile[field.name] = field.pending_values(items.size() * layout.extent(field.inner));
  {
    // A job may still be writing it, so the statuses are read first.
    const std::scoped_lock lock(reading_);
    const Field& status = *layout.field(status_field);
    put(status, result_.gather(status, there), rows);
    for (const Field& field : layout.fields) {
      if (field.name != status_field) put(field, result_.gather(field, there), rows);
    }
  }
  std::vector<std::int64_t> lacking;
  for (std::int64_t row = 0; const std::uint8_t status : values_of<std::uint8_t>(tile, status_field)) {
    if (Status{status} == Status::pending || Status{status} == Status::skipped) lacking.push_back(row);
    ++row;
  }
  reused_ += points.count - std::ssize(lacking);
  if (lacking.empty()) return tile;
  const Tile computed = source(select_rows(items, points.count, lacking));
  for (const Field& field : layout.fields) put(field, computed.at(field.name), lacking);
  return tile;
}

}  // namespace weightscape
