#include "tools/report.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/study/study.hpp"

namespace weightscape {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(std::monostate /*missing*/) { return nullptr; }
Json to_json(double value) {
  if (std::isnan(value)) return "nan";
  return std::isinf(value) ? Json(text("{}", value)) : Json(value);
}
Json to_json(const auto& value) { return value; }
template <class T>
Json to_json(const std::vector<T>& values) {
  Json list = Json::array();
  for (const T& value : values) list.push_back(to_json(value));
  return list;
}

Names to_lines(std::monostate /*missing*/) { return {"missing"}; }
Names to_lines(bool value) { return {value ? "yes" : "no"}; }
Names to_lines(double value) { return {std::isnan(value) ? "nan" : text("{:.8g}", value)}; }
Names to_lines(std::int64_t value) { return {text("{}", value)}; }
Names to_lines(const std::string& value) { return {value}; }
Names to_lines(const Names& values) { return values.empty() ? Names{"none"} : values; }
template <class T>
Names to_lines(const std::vector<T>& values) {
  Names items;
  for (const T& value : values) items.push_back(to_lines(value)[0]);
  if (items.empty()) return {"none"};
  return std::is_arithmetic_v<T> ? Names{joined(items, "  ")} : items;
}

using api::Summary;

// One for each value of a list, or each row of a matrix.
Names cells_of(const Summary::Value& value, std::string_view between) {
  Names cells;
  const auto add = [&](double number) { cells.push_back(text("{:.4g}", number)); };
  if (const auto* counts = std::get_if<std::vector<std::int64_t>>(&value)) {
    for (const std::int64_t count : *counts) cells.push_back(text("{}", count));
  } else if (const auto* numbers = std::get_if<std::vector<double>>(&value)) {
    std::ranges::for_each(*numbers, add);
  } else if (const auto* rows = std::get_if<Summary::Rows>(&value)) {
    for (const std::vector<double>& row : *rows) {
      if (!between.empty()) cells.push_back(joined(row, between));
      for (std::size_t k = 0; between.empty() && k < row.size(); ++k)
        row[k] == std::floor(row[k]) ? cells.push_back(text("{}", row[k])) : add(row[k]);
    }
  }
  return cells;
}

// A row for each condition of a sweep of capacities, with the figures that people compare.
std::string sweep_table(const Summary& summary, const Names& axes) {
  std::vector<Names> columns;
  std::size_t conditions = 1;
  for (const std::string& axis : axes) conditions *= summary.at<std::vector<double>>(axis).size();
  for (std::size_t run = conditions; const std::string& axis : axes) {
    const auto& values = summary.at<std::vector<double>>(axis);
    run /= values.size();
    Names& column = columns.emplace_back(Names{axis});
    for (std::size_t row = 0; row < conditions; ++row) {
      const double value = values[row / run % values.size()];
      column.push_back(axis == "memory.unit" ? unit_names[value == 0 ? 0 : 1] : to_lines(value)[0]);
    }
  }
  for (const std::string key :
       {"measured_capacity", "capacity_low", "capacity_high", "lattice", "firing_capacity",
        "geometric_capacity", "bank_accuracy", "miss_rate", "false_alarm_rate"}) {
    const auto entry = std::ranges::find(summary.entries, key, [](const auto& one) { return one.first; });
    if (entry == summary.entries.end()) continue;
    columns.emplace_back(Names{key}).append_range(cells_of(entry->second, key == "lattice" ? "x" : ""));
  }
  Names lines(conditions + 1);
  for (const Names& column : columns) {
    const std::size_t width = std::ranges::max(column, {}, &std::string::size).size();
    for (std::size_t row = 0; row < lines.size(); ++row)
      lines[row] += text("{}{:>{}}", lines[row].empty() ? "" : "  ", column[row], width);
  }
  return joined(lines, "\n") + "\n\n";
}

std::string key_lines(const Summary& summary) {
  std::size_t width = 0;
  for (const auto& [key, value] : summary.entries) width = std::max(width, key.size());
  std::string result;
  for (const auto& [key, value] : summary.entries) {
    const Names lines = std::visit([](const auto& one) { return to_lines(one); }, value);
    for (std::size_t i = 0; i < lines.size(); ++i)
      result += text("{:{}}  {}\n", i == 0 ? key : "", width, lines[i]);
  }
  return result;
}

}  // namespace

std::string Report::as_text() const {
  if (!plain.empty()) return plain;
  const auto swept =
      std::ranges::find(summary.entries, "swept", [](const auto& entry) { return entry.first; });
  if (swept == summary.entries.end()) return key_lines(summary);
  Summary rest = summary;
  std::erase_if(rest.entries, [](const auto& entry) {
    return entry.first == "swept" || !cells_of(entry.second, "").empty();
  });
  rest.add("more", "--json or the output has all the datasets");
  return sweep_table(summary, std::get<Names>(swept->second)) + key_lines(rest);
}

std::string Report::as_json() const {
  if (summary.entries.empty()) return "";
  Json object = Json::object();
  for (const auto& [key, value] : summary.entries)
    object[key] = std::visit([](const auto& one) { return to_json(one); }, value);
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace weightscape
