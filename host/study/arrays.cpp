#include "host/study/arrays.hpp"

#include <algorithm>

#include "host/error.hpp"
#include "host/study/table.hpp"

namespace weightscape {
namespace {

// An expression has points only in its numbers.
bool names_file(const Entry& entry) {
  if (!entry.node().is_string()) return false;
  const std::string word = entry.word();
  const std::string extension = std::filesystem::path(word).extension().string();
  return extension.size() > 2 && is_identifier(extension.substr(1)) && !parse_number("1" + extension);
}

// Accountants write -1.25 as (1.25), and spreadsheets turn numbers into dates. Both would pass for
// arithmetic.
bool is_spreadsheet_format(std::string_view cell) {
  if (cell.starts_with('(') && cell.ends_with(')'))
    return parse_number(trimmed(cell.substr(1, cell.size() - 2))).has_value();
  return cell.find_first_not_of("0123456789-/") == std::string_view::npos &&
         (std::ranges::count(cell, '/') > 1 || cell.find('-', 1) != std::string_view::npos);
}

bool is_expression_in(std::string_view cell, const Names& parameters) {
  try {
    parse_affine(cell, parameters);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

template <class Value, class Read>
Matrix<Value> from_lists(const Entry& entry, const Read& read) {
  Matrix<Value> matrix;
  for (const Entry& row : entry.items()) {
    const std::vector<Entry> cells = row.items();
    if (matrix.rows++ == 0) matrix.columns = cells.size();
    if (cells.size() != matrix.columns) {
      row.fail(text("this row has {} values, but the first has {}.", cells.size(), matrix.columns));
    }
    for (const Entry& cell : cells) matrix.values.push_back(read(cell));
  }
  if (matrix.values.empty()) entry.fail("the list is empty.");
  return matrix;
}

template <class Value, class Read>
Matrix<Value> from_table(const Entry& entry, TableReader& table, std::size_t most_values, const Read& read) {
  Matrix<Value> matrix{0, table.width(), {}};
  for (; table.next(); ++matrix.rows) {
    if (matrix.values.size() > most_values)
      entry.fail(text("the file is too large: a network has at most {} neurons.", most_neurons));
    for (std::size_t column = 0; column < matrix.columns; ++column) matrix.values.push_back(read(column));
  }
  if (matrix.values.empty()) entry.fail(text("'{}' holds no numbers.", entry.file().string()));
  return matrix;
}

template <class Value>
void drop_first_row(Matrix<Value>& matrix) {
  matrix.values.erase(matrix.values.begin(),
                      matrix.values.begin() + static_cast<std::ptrdiff_t>(matrix.columns));
  --matrix.rows;
}

}  // namespace

Affine AffineReader::parse(std::string_view expression, const std::string& place) {
  Affine affine = parse_affine(expression, declared_);
  note_use(affine.parameters(), place);
  return affine;
}

void AffineReader::note_use(const Names& parameters, const std::string& place) {
  for (const std::string& name : parameters) places_.try_emplace("parameters." + name, place);
}

Affine AffineReader::one(const Entry& entry) {
  if (!entry.node().is_string()) return {entry.number(), {}};
  return parse_word(entry, [&](const std::string& word) { return parse(word, entry.place()); });
}

Matrix<Affine> AffineReader::from_file(const Entry& entry, std::size_t size) {
  TableReader table(entry.file(), [&](std::string_view cell) {
    return !is_spreadsheet_format(cell) && is_expression_in(cell, declared_);
  });
  auto matrix = from_table<Affine>(
      entry, table, std::size_t{most_neurons} * (most_neurons + 1), [&](std::size_t column) {
        const std::string& cell = table.cell(column);
        if (cell.empty() || cell.contains(',') || table.try_number(column) || is_spreadsheet_format(cell))
          return Affine{table.number(column), {}};
        try {
          return parse(cell, entry.place());
        } catch (const InputError& error) {
          if (!table.is_missing(column)) table.fail(error.what());
          return Affine{table.number(column), {}};
        }
      });
  const std::size_t rest = matrix.rows - 1;
  const bool fits_without =
      size == 0 ? rest == matrix.columns : rest == size || (rest == 1 && matrix.columns == size);
  const bool fits = size == 0 ? matrix.rows == matrix.columns : matrix.rows == size;
  if (table.first_row_may_be_header() && fits_without && !fits) drop_first_row(matrix);
  return matrix;
}

Matrix<Affine> AffineReader::array(const Entry& entry, std::size_t size) {
  if (const toml::array* rows = entry.node().as_array(); rows != nullptr && rows->size() > most_neurons) {
    entry.fail(text("there are {} rows, but a network has at most {} neurons.", rows->size(), most_neurons));
  }
  Matrix<Affine> matrix = names_file(entry)
                              ? from_file(entry, size)
                              : from_lists<Affine>(entry, [&](const Entry& cell) { return one(cell); });
  if (size == 0 && matrix.rows != matrix.columns) {
    entry.fail(text("it is {} x {}, but it must be square: one row of N weights for each of the N neurons.",
                    matrix.rows, matrix.columns));
  }
  if (matrix.rows > most_neurons) entry.fail(text("a network has at most {} neurons.", most_neurons));
  return matrix;
}

Affines AffineReader::per_neuron(const Entry& entry, std::size_t size) {
  Matrix<Affine> matrix = array(entry, size);
  if (matrix.values.size() == 1) matrix.values.resize(size, Affine(matrix.values[0]));
  if (!matrix.is_line() || matrix.values.size() != size) {
    entry.fail(text("there are {} values, but the network has {} neurons. Give one value, or one for each.",
                    matrix.values.size(), size));
  }
  return matrix.values;
}

Matrix<double> read_numbers(const Entry& entry, std::size_t rows) {
  if (!entry.node().is_string())
    return from_lists<double>(entry, [](const Entry& cell) { return cell.number(); });
  TableReader table(entry.file());
  if (rows == 0) table.require_clear_first_row();
  auto matrix =
      from_table<double>(entry, table, SIZE_MAX, [&](std::size_t column) { return table.number(column); });
  if (table.first_row_may_be_header() && matrix.rows == rows + 1) drop_first_row(matrix);
  return matrix;
}

std::vector<double> read_list(const Entry& entry) {
  if (entry.node().is_array() && entry.node().as_array()->empty()) return {};
  Matrix<double> matrix = read_numbers(entry);
  if (!matrix.is_line())
    entry.fail(text("it is {} x {}, but it must be one row or one column.", matrix.rows, matrix.columns));
  return std::move(matrix.values);
}

}  // namespace weightscape
