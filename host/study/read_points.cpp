#include "host/study/read_points.hpp"

#include <algorithm>

#include "host/study/table.hpp"

namespace weightscape {
namespace {

// A heading names a known parameter in any letter case, unless one has it exactly.
std::string parameter_headed(const std::string& heading, const Names& known) {
  if (std::ranges::contains(known, heading)) return heading;
  const auto found = std::ranges::find(known, lower_case(heading), lower_case);
  return found == known.end() ? heading : *found;
}

std::vector<Axis> columns_in_file(const Entry& entry, const Study& study) {
  Names known;
  for (const auto& [name, value] : study.parameters) known.push_back(name);
  for (const Axis& axis : study.axes) known.push_back(axis.name);
  TableReader table(entry.file(), {}, known);
  if (table.header().empty()) entry.fail("the table needs a header that names the parameter of each column.");
  std::vector<Axis> columns;
  for (const std::string& heading : table.header())
    columns.push_back({parameter_headed(heading, known), 0, 0, 0, {}});
  while (table.next()) {
    for (std::size_t c = 0; c < columns.size(); ++c) columns[c].values.push_back(table.number(c));
  }
  return columns;
}

std::vector<Axis> columns_in_place(const Entry& entry) {
  std::vector<Axis> columns;
  for (const std::string& name : entry.keys())
    columns.push_back({name, 0, 0, 0, read_list(entry.require(name, ""))});
  return columns;
}

}  // namespace

void read_points(const Entry& entry, Study& study) {
  if (study.run.sobol > 0) entry.fail("it cannot be combined with run.sobol.");
  std::vector<Axis> columns =
      entry.node().is_string() ? columns_in_file(entry, study) : columns_in_place(entry);
  if (columns.empty() || columns[0].values.empty()) entry.fail("it holds no points.");
  if (std::ssize(columns) > most_sobol_axes) entry.fail(text("it has at most {} columns.", most_sobol_axes));
  // A written study has them as the keys of a table, which keep no order.
  std::ranges::sort(columns, {}, &Axis::name);
  std::erase_if(study.axes, [](const Axis& axis) { return !axis.sweeps_memory(); });
  study.run.listed = std::ssize(columns[0].values);
  for (Axis& column : columns) {
    if (!is_identifier(column.name)) entry.fail(text("'{}' cannot name a parameter.", column.name));
    if (study.axis(column.name) != nullptr) entry.fail(text("two columns are headed '{}'.", column.name));
    column.count = std::ssize(column.values);
    if (column.count != study.run.listed)
      entry.fail(text("'{}' has {} values, but the first column has {}.", column.name, column.count,
                      study.run.listed));
    study.places["axis." + column.name] = entry.place();
    study.axes.push_back(std::move(column));
  }
}

}  // namespace weightscape
