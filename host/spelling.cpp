#include "host/spelling.hpp"

#include <algorithm>

namespace weightscape {
namespace {

// The program, the C++ library and the Python module each link their own copy.
Spelling current;

std::string spell(const char* pattern, std::string_view name, std::string_view second = {},
                  std::string_view third = {}) {
  std::string words(name);
  std::ranges::replace(words, '_', current.between_words);
  return format_arguments(pattern, fmt::make_format_args(words, second, third));
}

}  // namespace

void use_spelling(const Spelling& chosen) { current = chosen; }

namespace spelt {

std::string option(std::string_view name) { return spell(current.option, name); }

std::string option(std::string_view name, const std::string& value) {
  return spell(current.with_value, name, value);
}

std::string option(std::string_view name, double value) { return option(name, text("{}", value)); }

std::string entry(std::string_view name, std::string_view key, const std::string& value) {
  return spell(current.with_entry, name, key, value);
}

std::string entry(std::string_view name, std::string_view key, double value) {
  return entry(name, key, text("{}", value));
}

std::string enabled(std::string_view name) { return spell(current.enabled, name); }

std::string job(std::string_view name) { return spell(current.job, name); }

std::string held_result() { return current.held_result; }

}  // namespace spelt
}  // namespace weightscape
