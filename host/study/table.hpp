#pragma once

#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>

#include "host/text.hpp"

namespace weightscape {

// Streams the rows of a UTF-8 table as people, spreadsheets, pandas, NumPy and R save it. It finds the
// separator and the header, and passes over titles, comments, empty rows, pandas' index and R's row names.
// Faults are InputErrors that name the file and line.
class TableReader {
 public:
  // is_name tells words that stand for values from those of a header. A row with one of the headings, in
  // any letter case, is the header even if another row of words, such as units, lies below it.
  explicit TableReader(std::filesystem::path path, std::function<bool(std::string_view)> is_name = {},
                       const Names& headings = {});

  // Empty if there is none.
  [[nodiscard]] const Names& header() const { return header_; }
  [[nodiscard]] std::size_t width() const { return width_; }

  // Whether the first row reads 0, 1, 2, ..., as pandas heads unnamed columns, and could also be data.
  // next() returns it like any other.
  [[nodiscard]] bool first_row_may_be_header() const { return first_row_may_be_header_; }
  void require_clear_first_row() const;

  // Moves to the next row, which has width() cells.
  bool next();
  [[nodiscard]] const std::string& cell(std::size_t column) const {
    return row_.cells[column + index_columns_];
  }
  // Whether a header that is one cell short leaves a first column of words, which are no part of the width.
  [[nodiscard]] bool has_row_names() const { return has_row_names_; }
  [[nodiscard]] const std::string& row_name() const { return row_.cells[0]; }
  // Whether it reads NA, #N/A or the like.
  [[nodiscard]] bool is_missing(std::size_t column) const;
  [[nodiscard]] std::optional<double> try_number(std::size_t column) const;
  // A finite one.
  [[nodiscard]] double number(std::size_t column) const;
  [[nodiscard]] std::int64_t line() const { return row_.line; }
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  struct Row {
    std::int64_t line = 0;
    std::string raw;
    Names cells;
  };

  bool read_line(Row& row);
  bool take_line(Row& row);
  void complete_row();
  void choose_separator();
  void join_quoted_lines();
  void measure_width();
  void find_header(const Names& headings);
  [[nodiscard]] bool has_shape_of_data(const Row& row) const;
  [[nodiscard]] bool starts_data_with_hash(bool headed) const;
  [[nodiscard]] bool is_short_header(bool sure) const;
  [[nodiscard]] bool holds_value(const Names& cells) const;
  [[nodiscard]] std::optional<double> to_number(std::string_view cell) const;
  [[nodiscard]] bool looks_like_pandas_numbers() const;

  std::filesystem::path path_;
  std::function<bool(std::string_view)> is_name_;
  std::ifstream stream_;
  std::int64_t lines_read_ = 0;
  std::deque<Row> ahead_;
  Row row_;
  char separator_ = ' ';
  bool decimal_comma_ = false;
  bool first_row_may_be_header_ = false;
  bool has_row_names_ = false;
  Names header_;
  std::size_t width_ = 0;
  std::size_t index_columns_ = 0;
};

}  // namespace weightscape
