#include "host/memory/patterns.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/file/hdf5.hpp"
#include "host/study/table.hpp"

namespace weightscape {
namespace {

struct Columns {
  std::vector<std::size_t> inputs;
  std::optional<std::size_t> label, tolerance;
};

// `words` tells which columns of the first row hold text, and `place` is that row's.
Columns find_columns(const Names& header, const std::vector<bool>& words, const std::string& source,
                     const std::string& place, const Names& inputs, const Control& control) {
  std::vector<std::size_t> spare(words.size());
  for (std::size_t column = 0; column < spare.size(); ++column) spare[column] = column;
  const auto claim = [&](const std::string& name) -> std::optional<std::size_t> {
    const bool exact = std::ranges::count(header, name) > 0;
    const auto matches = [&](std::size_t column) {
      return !header.empty() &&
             (exact ? header[column] == name : lower_case(header[column]) == lower_case(name));
    };
    if (std::ranges::count_if(spare, matches) > 1)
      refuse("{}: two columns are headed '{}'. Remove or rename one.", source, name);
    const auto found = std::ranges::find_if(spare, matches);
    if (found == spare.end()) return std::nullopt;
    const std::size_t column = *found;
    spare.erase(found);
    return column;
  };

  Columns columns;
  Names absent;
  for (const std::string& input : inputs) {
    const std::optional<std::size_t> column = claim(input);
    if (column) columns.inputs.push_back(*column);
    if (!column) absent.push_back(input);
  }
  columns.label = claim("label");
  columns.tolerance = claim("tolerance");
  if (absent.empty()) {
    Names ignored;
    for (const std::size_t column : spare) ignored.push_back(header[column]);
    if (!ignored.empty()) control.note(text("{}: ignoring the columns {}", source, joined(ignored)));
    return columns;
  }
  if (absent.size() < inputs.size())
    refuse("{}: the header names some inputs but not {}. It reads: {}.", source, joined(absent),
           joined(header));
  // One column of words beside the inputs can only be the labels.
  const auto is_word = [&](std::size_t column) { return words[column]; };
  if (!columns.label && spare.size() == inputs.size() + 1 && std::ranges::count_if(spare, is_word) == 1) {
    columns.label = *std::ranges::find_if(spare, is_word);
    std::erase(spare, *columns.label);
  }
  if (spare.size() != inputs.size()) {
    refuse("{}: there are {} columns of values, but {} inputs. Head the columns to use with their names: {}.",
           place, spare.size(), inputs.size(), joined(inputs));
  }
  columns.inputs = spare;
  return columns;
}

// A spreadsheet's row of totals would pass for a pattern once it is scaled.
bool ends_in_totals(const Patterns& patterns) {
  if (patterns.points.count < 3 || patterns.labels.empty()) return false;
  const std::string label = lower_case(patterns.labels.back());
  if (label.find("total") == std::string::npos && label != "sum") return false;
  double sum = 0;
  for (std::int64_t row = 0; row + 1 < patterns.points.count; ++row) sum += patterns.points.row(row)[0];
  return std::abs(sum - patterns.points.row(patterns.points.count - 1)[0]) <= 0.01 * std::abs(sum);
}

Patterns read_table(const std::string& source, const Names& inputs, const Control& control) {
  Names headings = inputs;
  headings.insert(headings.end(), {"label", "tolerance"});
  TableReader table(source, {}, headings);
  table.require_clear_first_row();
  Patterns patterns{source, {}, {}, {}, {}};
  if (!table.next()) {
    if (table.header().empty()) refuse("{}: the file is empty.", source);
    return patterns;
  }
  std::vector<bool> words;
  for (std::size_t column = 0; column < table.width(); ++column)
    words.push_back(!table.cell(column).empty() && !table.try_number(column));
  const Columns columns =
      find_columns(table.header(), words, source, text("{}:{}", source, table.line()), inputs, control);
  do {
    for (const std::size_t column : columns.inputs) patterns.points.values.push_back(table.number(column));
    patterns.lines.push_back(static_cast<std::int32_t>(table.line()));
    if (columns.label) patterns.labels.push_back(table.cell(*columns.label));
    if (columns.tolerance) {
      patterns.tolerances.push_back(
          lower_case(table.cell(*columns.tolerance)) == "auto" ? NAN : table.number(*columns.tolerance));
      if (patterns.tolerances.back() < 0) table.fail("a tolerance cannot be negative");
    }
    if (++patterns.points.count % 65536 == 0) control.check();
  } while (table.next());
  if (ends_in_totals(patterns))
    refuse("{}: this row holds the totals of those above. Remove it.",
           patterns.place(patterns.points.count - 1));
  return patterns;
}

Patterns with_finite_values(Patterns patterns) {
  const std::vector<double>& values = patterns.points.values;
  if (const auto bad = std::ranges::find_if_not(values, [](double value) { return std::isfinite(value); });
      bad != values.end()) {
    refuse("{}: {} is not a finite number.",
           patterns.place((bad - values.begin()) / static_cast<std::int64_t>(patterns.points.width())), *bad);
  }
  return patterns;
}

Patterns read_dataset(const std::string& source, std::size_t inputs) {
  const std::string path = file_of(source);
  const std::string dataset = source.substr(path.size() + 1);
  const Hdf5File file = Hdf5File::open(path);
  if (!file.has(dataset))
    refuse("{}: there is no dataset '{}'. {}", path, dataset, suggestion(dataset, file.datasets()));
  const DatasetInfo info = file.info(dataset);
  const bool fits = (info.shape.size() == 2 && std::cmp_equal(info.shape[1], inputs)) ||
                    (info.shape.size() == 1 && inputs == 1);
  if (!fits || info.type == Type::text) {
    refuse("{}: its shape is ({}), but it must hold one row of {} numbers for each pattern.", source,
           joined(info.shape), inputs);
  }
  return with_finite_values({source, {info.shape[0], file.read<double>(dataset)}, {}, {}, {}});
}

}  // namespace

std::string Patterns::place(std::int64_t row) const {
  return lines.empty() ? text("{}, row {}", source, row) : text("{}:{}", source, lines[row]);
}

Patterns take_patterns(const PatternArray& array, const Names& inputs, const Control& control) {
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
  const Columns columns =
      find_columns(array.column_names, std::vector<bool>(array.width), source, source, inputs, control);
  Patterns patterns{source, {rows, {}}, array.labels, array.tolerances, {}};
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const std::size_t column : columns.inputs)
      patterns.points.values.push_back(array.values[row * array.width + column]);
  }
  return with_finite_values(std::move(patterns));
}

std::string file_of(const std::string& source) {
  std::error_code error;
  return std::filesystem::exists(source, error) ? source : source.substr(0, source.rfind(':'));
}

Patterns read_patterns(const std::string& source, const Names& inputs, const Control& control) {
  if (file_of(source) != source) return read_dataset(source, inputs.size());
  if (Hdf5File::is_hdf5(source)) {
    refuse("{0}: name the dataset too, as in {0}:DATASET. It has: {1}.", source,
           joined(Hdf5File::open(source).datasets()));
  }
  return read_table(source, inputs, control);
}

}  // namespace weightscape
