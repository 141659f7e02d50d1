#include "host/study/table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "host/error.hpp"

namespace weightscape {
namespace {

constexpr std::size_t rows_examined = 64;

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

bool is_comment(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#') &&
         (line.size() == 1 || std::isdigit(static_cast<unsigned char>(line[1])) == 0) &&
         !is_missing_value(line.substr(0, line.find_first_of(",;|\t ")));
}

std::string replaced(std::string_view value, std::string_view from, std::string_view to) {
  std::string result(value);
  if (const std::size_t at = result.find(from); at != std::string::npos) result.replace(at, from.size(), to);
  return result;
}

std::optional<double> with_decimal_comma(std::string_view cell) {
  return cell.find(',') == std::string_view::npos ? std::nullopt : parse_number(replaced(cell, ",", "."));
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
  for (std::size_t rows = 0; rows < rows_examined && read_line(row_);) {
    rows += is_comment(row_.raw) ? 0 : 1;
    ahead_.push_back(row_);
  }
  choose_separator();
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
    for (; letter != end && letter != '\n' && letter != '\r'; letter = buffer.sbumpc()) {
      if (letter == 0)
        refuse("{}:{}: this is not UTF-8 text. Save the table as CSV UTF-8.", path_.string(), row.line);
      row.raw += static_cast<char>(letter);
    }
    if (letter == '\r' && buffer.sgetc() == '\n') buffer.sbumpc();
    if (row.line == 1 && row.raw.starts_with("\xEF\xBB\xBF")) row.raw.erase(0, 3);
    if (row.raw.find_first_not_of(" \t,;|\"") != std::string::npos) return true;
  }
  return false;
}

// The separator that shows the most numbers. On a tie the rarer one wins, since commas may be decimal.
void TableReader::choose_separator() {
  std::int64_t most = -1;
  for (const char candidate : {';', '\t', '|', ',', ' '}) {
    std::int64_t rows = 0;
    for (const Row& row : ahead_) {
      split_cells(row.raw, candidate, row_.cells);
      rows += !is_comment(row.raw) && row_.cells.size() > 1 && holds_value(row_.cells) ? 1 : 0;
    }
    // One column has no separator to show, and spaces in its title do not make one.
    if (candidate == ' ' && most > 0) break;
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
      point = point || (cell.find('.') != std::string::npos && parse_number(cell));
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

void TableReader::find_header(const Names& headings) {
  const auto is_heading = [&](const std::string& cell) {
    return std::ranges::count(headings, lower_case(cell), lower_case) > 0;
  };
  const auto header_is_sure = [&] { return std::ranges::any_of(header_, is_heading); };
  std::vector<std::size_t> widths;
  for (const Row& row : ahead_) {
    if (!is_comment(row.raw) && holds_value(row.cells)) widths.push_back(filled_width(row.cells));
  }
  if (!widths.empty()) {
    // The commonest, and of those the widest.
    width_ = std::ranges::max(widths, {},
                              [&](std::size_t w) { return std::pair(std::ranges::count(widths, w), w); });
  }
  bool headed = false;
  for (; !ahead_.empty(); ahead_.pop_front()) {
    Row& row = ahead_.front();
    if (is_comment(row.raw)) {  // NumPy writes its header as one
      const std::string_view words = trimmed(row.raw).substr(1);
      split_cells(words, separator_ == ' ' && words.find(',') != std::string::npos ? ',' : separator_,
                  row.cells);
      if (!headed && !header_is_sure() && row.cells.size() == width_) header_ = row.cells;
      continue;
    }
    const std::size_t filled = filled_width(row.cells);
    const bool has_values = holds_value(row.cells);
    const bool numbered = !headed && filled > 1 && row.cells[0].empty() && row.cells[1] == "0" &&
                          row.cells[filled - 1] == text("{}", filled - 2);
    const bool title = !headed && filled < width_ && !holds_value({row.cells[0]}) && !row.cells[0].empty();
    if (has_values && !numbered && !title) break;
    if (filled >= width_ && (numbered || !has_values) && !(headed && header_is_sure())) {
      header_.assign(row.cells.begin(), row.cells.begin() + static_cast<std::ptrdiff_t>(filled));
      headed = true;
    }
  }
  // A header may be wider than rows whose last cells are empty, but not a title that splits into more words.
  if (separator_ == ' ' && !widths.empty() && header_.size() != width_) header_.clear();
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
      "{}:{}: \"{}\" may be pandas' column numbers or the first row of data. Name the columns in a header.",
      path_.string(), ahead_[0].line, trimmed(ahead_[0].raw).substr(0, 40));
}

bool TableReader::next() {
  const auto take = [&](Row& row) {
    if (ahead_.empty()) return read_line(row);
    row = std::move(ahead_.front());
    ahead_.pop_front();
    return true;
  };
  do {
    if (!take(row_)) return false;
    split_cells(row_.raw, separator_, row_.cells);
    // A label may start with #, but then the row is a whole one.
  } while (is_comment(row_.raw) &&
           (trimmed(row_.raw).starts_with("# ") || row_.cells.size() != width_ + index_columns_ ||
            !holds_value(row_.cells)));
  for (Row more; row_.raw.find('"') != std::string::npos && !split_cells(row_.raw, separator_, row_.cells);) {
    if (row_.raw.size() > 65536 || !take(more)) fail("a quotation mark is never closed");
    row_.raw += '\n' + more.raw;
  }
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
  fail(text("\"{}\" in column {} is not a finite number", cell(column).substr(0, 40), name));
}

void TableReader::fail(std::string_view cause) const {
  refuse("{}:{}: {}.", path_.string(), row_.line, cause);
}

}  // namespace weightscape
