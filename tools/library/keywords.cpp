#include "tools/library/keywords.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>

#include "host/error.hpp"
#include "host/spelling.hpp"
#include "tools/notation.hpp"

namespace weightscape {
namespace {

namespace nb = nanobind;

std::string as_text(nb::handle value) { return nb::cast<std::string>(nb::str(value)); }

[[noreturn]] void fail(const char* name, nb::handle value, std::string_view expected) {
  refuse("{}: it must be {}.", spelt::option(name, nb::repr(value).c_str()), expected);
}

template <class T>
T cast(const char* name, nb::handle value, std::string_view expected) {
  T converted{};
  if (!nb::try_cast(value, converted)) fail(name, value, expected);
  return converted;
}

}  // namespace

void Keywords::take_duration(const char* name, double& seconds) {
  known_.emplace_back(name);
  if (given_.contains(name)) seconds = parse_duration(name, as_text(given_[name]));
}

void Keywords::require_all_known() const {
  for (const nb::handle key : given_.keys()) {
    if (const std::string name = as_text(key); !std::ranges::contains(known_, name))
      refuse("this job has no option '{}'. {}", name, suggestion(name, known_));
  }
}

void Keywords::convert(const char* name, nb::handle value, bool& option) {
  option = cast<bool>(name, value, "True or False");
}

void Keywords::convert(const char* name, nb::handle value, int& option) {
  const auto number = cast<double>(name, value, "a whole number");
  if (!(number >= 1 && number <= largest_count && number == std::floor(number)))
    fail(name, value, text("a whole number from 1 to {}", largest_count));
  option = static_cast<int>(number);
}

void Keywords::convert(const char* name, nb::handle value, double& option) {
  option = cast<double>(name, value, "a number");
}

void Keywords::convert(const char* name, nb::handle value, std::string& option) {
  option = cast<std::string>(name, value, "text");
}

void Keywords::convert(const char* /*name*/, nb::handle value, Names& option) {
  option.clear();
  if (!nb::isinstance<nb::list>(value)) return append_list(option, as_text(value));
  for (const nb::handle item : value) option.push_back(as_text(item));
}

void Keywords::convert(const char* name, nb::handle value, api::Picks& option) {
  if (!nb::isinstance<nb::dict>(value)) fail(name, value, "a dict");
  for (const auto [key, item] : nb::borrow<nb::dict>(value)) {
    double& number = option[as_text(key)];
    if (!nb::try_cast(item, number)) number = parse_pick(as_text(key), as_text(item));
  }
}

void Keywords::convert(const char* /*name*/, nb::handle value, api::Goal& option) {
  option = parse_goal(as_text(value));
}

void Keywords::convert(const char* name, nb::handle value, std::optional<api::Shard>& option) {
  const auto [index, count] =
      cast<std::pair<std::int64_t, std::int64_t>>(name, value, "(K, N), two integers");
  option = {index, count};
}

void Keywords::convert(const char* name, nb::handle value, std::vector<api::Interval>& option) {
  for (const auto& [low, high] :
       cast<std::vector<std::pair<double, double>>>(name, value, "(low, high), of numbers"))
    option.push_back({low, high});
}

}  // namespace weightscape
