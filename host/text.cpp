#define FMT_HEADER_ONLY
#include "host/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>
#include <cmath>
#include <numeric>

namespace weightscape {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string_view trimmed(std::string_view value) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = value.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return value.substr(first, value.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view value) {
  std::string result(value);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

Names split(std::string_view value, char separator) {
  Names parts(1);
  for (const char letter : value) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

bool is_text(std::string_view value) {
  if (std::ranges::all_of(value, [](unsigned char letter) { return letter > 0 && letter < 0x80; }))
    return true;  // quicker
  return !value.contains('\0') &&
         boost::locale::conv::utf_to_utf<char>(value.data(), value.data() + value.size()) == value;
}

std::optional<double> parse_number(std::string_view value) {
  if (value.starts_with('+') && !value.starts_with("+-")) value.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), number);
  if (error != std::errc{} || end != value.end()) return std::nullopt;
  return number;
}

std::string suggestion(std::string_view word, const Names& candidates) {
  if (candidates.empty()) return "There are none to choose from.";
  const std::string lower = lower_case(word.substr(0, 100));
  const auto distance = [&](const std::string& candidate) {
    return edit_distance(lower, lower_case(candidate));
  };
  const std::string& nearest = *std::ranges::min_element(candidates, {}, distance);
  if (2 * distance(nearest) <= std::max(lower.size(), nearest.size()))
    return text("Did you mean '{}'?", nearest);
  return text("Choose from: {}.", joined(candidates));
}

std::string readable_bytes(double bytes) {
  constexpr std::array units{"bytes", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return text("{:.3g} {}", bytes, units.at(unit));
}

std::string readable_duration(double seconds) {
  if (seconds < 99.5) return text("{:.2g} s", seconds);
  if (seconds < 99.5 * 60) return text("{:.2g} min", seconds / 60);
  if (seconds < 72 * 3600) return text("{:.2g} h", seconds / 3600);
  return text("{:.0f} days", seconds / 86400);
}

}  // namespace weightscape
