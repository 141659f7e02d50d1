#include "host/memory/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/file/hdf5.hpp"
#include "host/study/table.hpp"

namespace weightscape {
namespace {

// A spreadsheet's row of totals would pass for a pattern once it is scaled.
bool ends_in_totals(const Patterns& patterns) {
  if (patterns.points.count < 3 || patterns.labels.empty()) return false;
  const std::string label = lower_case(patterns.labels.names.back());
  if (!label.contains("total") && label != "sum") return false;
  double sum = 0;
  for (std::int64_t row = 0; row + 1 < patterns.points.count; ++row) sum += patterns.points.row(row)[0];
  return std::abs(sum - patterns.points.row(patterns.points.count - 1)[0]) <= 0.01 * std::abs(sum);
}

Patterns read_table(const std::string& source, const WantedColumns& wanted, const Control& control) {
  TableReader table(source, {}, wanted.headings());
  table.require_clear_first_row();
  Patterns patterns{source, {}, {}, {}, {}, {}};
  if (!table.next()) {
    if (table.header().empty()) refuse("{}: the file is empty.", source);
    return patterns;
  }
  std::vector<bool> words;
  for (std::size_t column = 0; column < table.width(); ++column)
    words.push_back(!table.cell(column).empty() && !table.try_number(column));
  const Columns columns =
      find_columns(table.header(), words, source, text("{}:{}", source, table.line()), wanted, control);
  patterns.columns = columns.names;
  do {
    for (const std::size_t column : columns.inputs) patterns.points.values.push_back(table.number(column));
    patterns.lines.push_back(static_cast<std::int32_t>(table.line()));
    if (columns.label || table.has_row_names())
      patterns.labels.names.push_back(columns.label ? table.cell(*columns.label) : table.row_name());
    if (columns.tolerance) {
      patterns.tolerances.push_back(
          lower_case(table.cell(*columns.tolerance)) == "auto" ? NAN : table.number(*columns.tolerance));
      if (patterns.tolerances.back() < 0) table.fail("a tolerance cannot be negative");
    }
    if (++patterns.points.count % 65536 == 0) control.check();
  } while (table.next());
  patterns.labels.integers = are_integers(patterns.labels.names);
  if (ends_in_totals(patterns))
    refuse("{}: this row holds the totals of those above. Remove it.",
           patterns.place(patterns.points.count - 1));
  return patterns;
}

// The inputs' columns of some rows of numbers.
Patterns take_rows(const std::string& source, const std::vector<double>& values, std::int64_t width,
                   const Names& header, const WantedColumns& wanted, const Control& control) {
  Columns columns = find_columns(header, std::vector<bool>(width), source, source, wanted, control);
  Patterns patterns{source, {std::ssize(values) / width, {}}, {}, {}, {}, std::move(columns.names)};
  patterns.points.values.reserve(patterns.points.count * columns.inputs.size());
  for (std::int64_t row = 0; row < patterns.points.count; ++row) {
    for (const std::size_t column : columns.inputs) {
      if (std::isfinite(patterns.points.values.emplace_back(values[row * width + column]))) continue;
      refuse("{}: the value in column {} is not a finite number.", patterns.place(row),
             header.empty() ? text("{}", column + 1) : text("'{}'", header[column]));
    }
  }
  return patterns;
}

Patterns read_dataset(const std::string& source, const std::string& path, const WantedColumns& wanted,
                      const Control& control) {
  const std::string dataset = source.substr(path.size() + 1);
  const Hdf5File file = Hdf5File::open(path);
  if (!file.has(dataset))
    refuse("{}: there is no dataset '{}'. {}", path, dataset, suggestion(dataset, file.datasets()));
  const DatasetInfo info = file.info(dataset);
  const std::size_t inputs = wanted.inputs.size();
  const bool fits = (info.shape.size() == 2 && std::cmp_greater_equal(info.shape[1], inputs)) ||
                    (info.shape.size() == 1 && inputs == 1);
  if (!fits || info.type == Type::text) {
    refuse("{}: its shape is ({}), but it must hold one row of {} numbers for each pattern.", source,
           joined(info.shape), inputs);
  }
  return take_rows(source, file.read<double>(dataset), info.shape.size() == 2 ? info.shape[1] : 1, {}, wanted,
                   control);
}

Patterns take_table(const api::Table& array, const WantedColumns& wanted, const Control& control) {
  const std::string source = "patterns";
  const std::int64_t rows = array.width > 0 ? std::ssize(array.values) / array.width : 0;
  const auto fits = [](const auto& list, std::int64_t size) {
    return list.empty() || std::ssize(list) == size;
  };
  if (array.width < 1 || rows * array.width != std::ssize(array.values) ||
      !fits(array.column_names, array.width))
    refuse("{}: the values or their names do not make rows of {}.", source, array.width);
  if (!fits(array.labels, rows) || !fits(array.tolerances, rows))
    refuse("{}: there are {} rows, but {} labels and {} tolerances.", source, rows, array.labels.size(),
           array.tolerances.size());
  if (std::ranges::any_of(array.tolerances, [](double tolerance) { return tolerance < 0; }))
    refuse("{}: a tolerance cannot be negative.", source);
  for (const Names* words : {&array.labels, &array.column_names}) {
    if (!std::ranges::all_of(*words, is_text))
      refuse("{}: labels and the names of columns must be UTF-8 text, without a zero byte.", source);
  }
  Patterns patterns = take_rows(source, array.values, array.width, array.column_names, wanted, control);
  patterns.labels = {array.labels, array.integer_labels && are_integers(array.labels)};
  patterns.tolerances = array.tolerances;
  return patterns;
}

}  // namespace

std::string Patterns::place(std::int64_t row) const {
  return lines.empty() ? text("{}, row {}", source, row) : text("{}:{}", source, lines[row]);
}

std::string file_of(const api::Patterns& given) {
  if (std::holds_alternative<api::Table>(given)) return "";
  const auto& source = std::get<std::string>(given);
  std::error_code error;
  return std::filesystem::exists(source, error) ? source : source.substr(0, source.rfind(':'));
}

Patterns read_patterns(const api::Patterns& given, const WantedColumns& wanted, const Control& control) {
  if (const auto* table = std::get_if<api::Table>(&given)) return take_table(*table, wanted, control);
  const auto& source = std::get<std::string>(given);
  if (const std::string path = file_of(given); path != source)
    return read_dataset(source, path, wanted, control);
  if (Hdf5File::is_hdf5(source)) {
    refuse("{0}: name the dataset too, as in {0}:DATASET. It has: {1}.", source,
           joined(Hdf5File::open(source).datasets()));
  }
  return read_table(source, wanted, control);
}

}  // namespace weightscape
