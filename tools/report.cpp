#include "tools/report.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "host/text.hpp"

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

}  // namespace

std::string Report::as_text() const {
  if (!plain.empty()) return plain;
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

std::string Report::as_json() const {
  if (summary.entries.empty()) return "";
  Json object = Json::object();
  for (const auto& [key, value] : summary.entries)
    object[key] = std::visit([](const auto& one) { return to_json(one); }, value);
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace weightscape
