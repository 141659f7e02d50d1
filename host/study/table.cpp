#include "host/study/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "host/error.hpp"

namespace weightscape {
namespace {

constexpr std::size_t rows_examined = 64;
constexpr std::size_t most_lines_examined = 4096;

// A space as separator stands for any run of blanks. Returns false if a quoted cell is left open.
bool split_cells(std::string_view line, char separator, Names& cells) {
  cells.assign(1, "");
  bool quoted = false;
  if (separator == ' ') line = trimmed(line);
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i] == '\t' && separator == ' ' ? ' ' : line[i];
    if (letter == '"' && quoted && line.substr(i).starts_with("\"\"")) {
      cells.back() += line[i++];
    } else if (letter == '"' && (quoted || trimmed(cells.back()).empty())) {
      quoted = !quoted;
    } else if (letter != separator || quoted) {
      cells.back() += letter;
    } else if (separator != ' ' || (line[i - 1] != ' ' && line[i - 1] != '\t')) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) {
    if (trimmed(cell).size() != cell.size()) cell = std::string(trimmed(cell));
  }
  return !quoted;
}

// Up to the last cell that is not empty.
std::size_t filled_width(const Names& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

// A spreadsheet's #N/A or #DIV/0! starts like a comment, but is a missing value.
bool is_missing_value(std::string_view cell) {
  constexpr std::array words{"na",      "n/a",     "null",  "none",  "#n/a",
                             "#div/0!", "#value!", "#ref!", "#num!", "#name?"};
  return std::ranges::find(words, lower_case(cell)) != words.end();
}

// Or else a row whose label starts with #.
bool may_be_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#') &&
         (line.size() == 1 || std::isdigit(static_cast<unsigned char>(line[1])) == 0) &&
         !is_missing_value(line.substr(0, line.find_first_of(",;|\t ")));
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  return line == "#" || line.starts_with("# ") || line.starts_with("#\t");
}

// A number that is dressed up, as in (1.25), 50%, 1.25- or 0.5 V. It is refused later, and must not pass for
// a heading meanwhile.
bool is_formatted_number(std::string_view cell) {
  constexpr std::string_view marks = "(+-=$' .\u00A3\u20AC\u2212\u2013";
  if (cell >= "\uFF10" && cell < "\uFF1A") return true;  // it starts with a full-width digit
  const std::size_t first = cell.find_first_not_of(marks);
  if (first == std::string_view::npos || cell[first] < '0' || cell[first] > '9') return false;
  const std::string_view number = cell.substr(0, cell.find_first_not_of("0123456789.", first));
  const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
  return std::ranges::none_of(cell, is_letter) || (number.contains('.') && !number.ends_with('.'));
}

// pandas writes this for a missing value in a table of one column.
bool is_empty_cell(std::string_view line) { return trimmed(line) == "\"\""; }

std::string replaced(std::string_view value, std::string_view from, std::string_view to) {
  std::string result(value);
  if (const std::size_t at = result.find(from); at != std::string::npos) result.replace(at, from.size(), to);
  return result;
}

std::optional<double> with_decimal_comma(std::string_view cell) {
  return !cell.contains(',') ? std::nullopt : parse_number(replaced(cell, ",", "."));
}

// 1,234 may be a thousand, but 0,234 and 1,23 cannot.
bool may_be_thousands(std::string_view cell) {
  const std::size_t digits = cell.find_first_not_of("+-");
  const std::size_t comma = cell.find(',');
  return cell.size() - comma == 4 && comma - digits <= 3 && cell[digits] != '0';
}

}  // namespace

TableReader::TableReader(std::filesystem::path path, std::function<bool(std::string_view)> is_name,
                         const Names& headings)
    : path_(std::move(path)), is_name_(std::move(is_name)), stream_(path_, std::ios::binary) {
  if (!stream_) refuse("{}: cannot be read: {}", path_.string(), std::strerror(errno));
  if (std::filesystem::is_directory(path_)) refuse("{}: is a folder, not a table", path_.string());
  for (std::size_t rows = 0, lines = 0;
       rows < rows_examined && lines < most_lines_examined && read_line(row_);) {
    rows += may_be_comment(row_.raw) ? 0 : 1;
    lines += is_comment(row_.raw) ? 0 : 1;
    ahead_.push_back(row_);
  }
  choose_separator();
  join_quoted_lines();
  measure_width();
  find_header(headings);
}

// Passes over blank lines. Lines end in LF, CR LF or CR.
bool TableReader::read_line(Row& row) {
  std::streambuf& buffer = *stream_.rdbuf();
  constexpr int end = std::char_traits<char>::eof();
  while (buffer.sgetc() != end) {
    row.line = ++lines_read_;
    row.raw.clear();
    int letter = buffer.sbumpc();
    for (; letter != end && letter != '\n' && letter != '\r' && letter != 0; letter = buffer.sbumpc())
      row.raw += static_cast<char>(letter);
    if (letter == 0 || !is_text(row.raw))
      refuse("{}:{}: this is not UTF-8 text. Save the table as CSV UTF-8.", path_.string(), row.line);
    if (letter == '\r' && buffer.sgetc() == '\n') buffer.sbumpc();
    if (row.line == 1 && row.raw.starts_with("\xEF\xBB\xBF")) row.raw.erase(0, 3);
    if (row.raw.find_first_not_of(" \t,;|\"") != std::string::npos || is_empty_cell(row.raw)) return true;
  }
  return false;
}

bool TableReader::take_line(Row& row) {
  if (ahead_.empty()) return read_line(row);
  row = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

// A cell in quotes may run over several lines.
void TableReader::complete_row() {
  std::int64_t last_line = row_.line;
  for (Row more; row_.raw.contains('"') && !split_cells(row_.raw, separator_, row_.cells);
       last_line = more.line) {
    if (row_.raw.size() > 65536 || !take_line(more)) fail("a quotation mark is never closed");
    row_.raw += std::string(more.line - last_line, '\n') + more.raw;
  }
}

void TableReader::join_quoted_lines() {
  std::deque<Row> joined_rows;
  while (!ahead_.empty() && take_line(row_)) {
    if (!may_be_comment(row_.raw)) complete_row();
    joined_rows.push_back(row_);
  }
  ahead_ = std::move(joined_rows);
}

// The separator that shows the most numbers. On a tie the rarer one wins, since commas may be decimal.
void TableReader::choose_separator() {
  // Rows that may be comments count only if no other holds a value.
  std::pair<std::int64_t, std::int64_t> most{-1, -1};
  for (const char candidate : {';', '\t', '|', ',', ' '}) {
    std::pair<std::int64_t, std::int64_t> rows{0, 0};
    for (const Row& row : ahead_) {
      split_cells(row.raw, candidate, row_.cells);
      if (!is_comment(row.raw) && row_.cells.size() > 1 && holds_value(row_.cells))
        ++(may_be_comment(row.raw) ? rows.second : rows.first);
    }
    // One column has no separator to show, and spaces in its title do not make one.
    if (candidate == ' ' && (most.first > 0 || (most.second > 0 && rows.first == 0))) break;
    if (rows > most) {
      most = rows;
      separator_ = candidate;
    }
  }
  bool point = false;
  bool clear_comma = separator_ == ';';
  for (Row& row : ahead_) {
    split_cells(row.raw, separator_, row.cells);
    if (is_comment(row.raw)) continue;
    for (const std::string& cell : row.cells) {
      point = point || (cell.contains('.') && parse_number(cell));
      clear_comma = clear_comma || (with_decimal_comma(cell) && !may_be_thousands(cell));
    }
  }
  decimal_comma_ = clear_comma && !point;
}

bool TableReader::holds_value(const Names& cells) const {
  return std::ranges::any_of(cells, [&](const std::string& cell) {
    return to_number(cell) || with_decimal_comma(cell) || is_missing_value(cell) ||
           (is_name_ && is_name_(cell));
  });
}

// The commonest among the rows of values, and of those the widest.
void TableReader::measure_width() {
  std::vector<std::size_t> widths;
  for (const auto is_left_out : {may_be_comment, is_comment}) {
    for (const Row& row : ahead_) {
      if (!is_left_out(row.raw) && holds_value(row.cells)) widths.push_back(filled_width(row.cells));
    }
    if (widths.empty()) continue;
    width_ = std::ranges::max(widths, {},
                              [&](std::size_t w) { return std::pair(std::ranges::count(widths, w), w); });
    return;
  }
}

bool TableReader::has_shape_of_data(const Row& row) const {
  const std::size_t expected = std::max(width_, header_.size()) + index_columns_;
  return !is_comment(row.raw) && row.cells.size() >= expected && filled_width(row.cells) <= expected &&
         holds_value(row.cells);
}

// For a first row that may be a comment. Without a header above, the rows below must start with labels too.
bool TableReader::starts_data_with_hash(bool headed) const {
  if (!has_shape_of_data(ahead_.front())) return false;
  const auto plain = std::ranges::find_if_not(ahead_, may_be_comment, &Row::raw);
  return plain == ahead_.end() || (holds_value(plain->cells) && (headed || !holds_value({plain->cells[0]})));
}

// R's write.table gives no heading to its row names. A title may have as many words as such a header, so
// unless it is sure the first column must look the part: words, or numbers in quotes, or 1, 2, 3.
bool TableReader::is_short_header(bool sure) const {
  const Row& first = ahead_.front();
  if (ahead_.size() < 2 || filled_width(first.cells) + 1 != width_ || first.cells.size() + 1 != width_ ||
      holds_value(first.cells) || !holds_value(ahead_[1].cells))
    return false;
  bool words = true;
  bool quoted = true;
  bool counting = sure || ahead_.size() > 2;
  for (std::size_t row = 1; row < ahead_.size(); ++row) {
    const std::string& name = ahead_[row].cells[0];
    words = words && !name.empty() && !holds_value({name});
    quoted = quoted && ahead_[row].raw.starts_with('"') && !trimmed(ahead_[row].raw).ends_with('"') &&
             name.find_first_not_of("0123456789") == std::string::npos;
    counting = counting && name == text("{}", row);
  }
  return words || quoted || counting;
}

void TableReader::find_header(const Names& headings) {
  const auto is_sure = [&](const Names& header) {
    return std::ranges::any_of(header, [&](const std::string& cell) {
      return std::ranges::contains(headings, lower_case(cell), lower_case);
    });
  };
  const bool any_values = width_ > 0;
  bool headed = false;
  for (; !ahead_.empty(); ahead_.pop_front()) {
    Row& row = ahead_.front();
    if (may_be_comment(row.raw)) {  // NumPy writes its header as one
      if (starts_data_with_hash(headed || is_sure(header_))) break;
      const std::string_view words = trimmed(row.raw).substr(1);
      split_cells(words, separator_ == ' ' && words.contains(',') ? ',' : separator_, row.cells);
      if (!headed && !is_sure(header_) && row.cells.size() == width_) header_ = row.cells;
      continue;
    }
    if (!headed && is_short_header(is_sure(row.cells))) {
      has_row_names_ = !holds_value({ahead_[1].cells[0]});
      row.cells.insert(row.cells.begin(), "");
    }
    const std::size_t filled = filled_width(row.cells);
    const bool has_values =
        holds_value(row.cells) || (filled >= width_ && std::ranges::any_of(row.cells, is_formatted_number));
    const bool numbered = !headed && filled > 1 && row.cells[0].empty() && row.cells[1] == "0" &&
                          row.cells[filled - 1] == text("{}", filled - 2);
    const bool title = !headed && filled < width_ && !holds_value({row.cells[0]}) && !row.cells[0].empty();
    if ((has_values && !numbered && !title) || (width_ == 1 && is_empty_cell(row.raw))) break;
    if (filled >= width_ && (numbered || !has_values) && !(headed && is_sure(header_))) {
      header_.assign(row.cells.begin(), row.cells.begin() + static_cast<std::ptrdiff_t>(filled));
      headed = true;
    }
  }
  // A header may be wider than rows whose last cells are empty, but not a title that splits into more words.
  if (separator_ == ' ' && any_values && header_.size() != width_) header_.clear();
  width_ = std::max(width_, header_.size());
  if (header_.size() > 1 && (header_[0].empty() || header_[0] == "Unnamed: 0")) {
    header_.erase(header_.begin());
    index_columns_ = 1;
    --width_;
  }
  first_row_may_be_header_ = header_.empty() && looks_like_pandas_numbers();
}

// pandas gives every float a point, so a table that mixes 1 with 0.5 is not from there.
bool TableReader::looks_like_pandas_numbers() const {
  if (ahead_.size() < 2 || ahead_[0].cells.size() != width_) return false;
  for (std::size_t column = 0; column < width_; ++column) {
    if (ahead_[0].cells[column] != text("{}", column)) return false;
  }
  bool all_whole = true;
  for (std::size_t column = 0; column < width_; ++column) {
    const auto whole = std::count_if(ahead_.begin() + 1, ahead_.end(), [&](const Row& row) {
      return column < row.cells.size() &&
             row.cells[column].find_first_not_of("-0123456789") == std::string::npos;
    });
    if (whole > 0 && whole + 1 < std::ssize(ahead_)) return false;
    all_whole = all_whole && whole > 0;
  }
  return width_ > 1 || !all_whole;
}

void TableReader::require_clear_first_row() const {
  if (!first_row_may_be_header_) return;
  refuse(
      "{}:{}: \"{:.40}\" may be pandas' column numbers or the first row of data. Name the columns in a "
      "header.",
      path_.string(), ahead_[0].line, trimmed(ahead_[0].raw));
}

bool TableReader::next() {
  do {
    if (!take_line(row_)) return false;
    split_cells(row_.raw, separator_, row_.cells);
  } while ((may_be_comment(row_.raw) && !has_shape_of_data(row_)) ||
           (width_ != 1 && is_empty_cell(row_.raw)));
  complete_row();
  const std::size_t expected = width_ + index_columns_;
  if (row_.cells.size() < expected || filled_width(row_.cells) > expected) {
    fail(text("the row has {} cells, but the table has {} columns", filled_width(row_.cells), expected));
  }
  return true;
}

std::optional<double> TableReader::to_number(std::string_view cell) const {
  if (const auto plain = parse_number(cell)) return plain;
  const std::string ascii = replaced(cell, "\u2212", "-");
  return parse_number(decimal_comma_ ? replaced(ascii, ",", ".") : ascii);
}

bool TableReader::is_missing(std::size_t column) const { return is_missing_value(cell(column)); }

std::optional<double> TableReader::try_number(std::size_t column) const { return to_number(cell(column)); }

double TableReader::number(std::size_t column) const {
  const std::optional<double> value = try_number(column);
  if (value && std::isfinite(*value)) return *value;
  const std::string name = header_.empty() ? text("{}", column + 1) : text("'{}'", header_[column]);
  if (cell(column).empty()) fail(text("the cell in column {} is empty. Fill it in or remove the row", name));
  if (with_decimal_comma(cell(column))) {
    fail(text("the comma of \"{}\" in column {} may mark decimals or thousands. Write it with a point",
              cell(column), name));
  }
  fail(text("\"{:.40}\" in column {} is not a finite number{}", cell(column), name,
            is_formatted_number(cell(column))
                ? ". Save it as a plain one, with a minus sign if it is negative"
                : ""));
}

void TableReader::fail(std::string_view cause) const {
  refuse("{}:{}: {}.", path_.string(), row_.line, cause);
}

}  // namespace weightscape
