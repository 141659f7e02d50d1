#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weightscape {

using Names = std::vector<std::string>;

// fmt's formatting code is compiled once, behind this.
std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

template <class... Values>
std::string text(fmt::format_string<Values...> pattern, Values&&... values) {
#if FMT_VERSION >= 100000
  const fmt::string_view plain = pattern.get();
#else
  const fmt::string_view plain = pattern;
#endif
  return format_arguments(plain, fmt::make_format_args(values...));
}

template <class Range>
std::string joined(const Range& items, std::string_view separator = ", ") {
  std::string result;
  bool first = true;
  for (const auto& item : items) {
    if (!first) result += separator;
    result += text("{}", item);
    first = false;
  }
  return result;
}

std::string_view trimmed(std::string_view value);
std::string lower_case(std::string_view value);
Names split(std::string_view value, char separator);
// Valid UTF-8, without a zero byte.
bool is_text(std::string_view value);

// The whole of the text as a number, which may be infinite or NaN.
std::optional<double> parse_number(std::string_view value);

// "Did you mean 'x'?" for the candidate nearest to the word, or else a list of them all.
std::string suggestion(std::string_view word, const Names& candidates);

std::string readable_bytes(double bytes);
std::string readable_duration(double seconds);

}  // namespace weightscape
