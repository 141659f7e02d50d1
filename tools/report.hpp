#pragma once

#include <optional>

#include "host/file/layout.hpp"

namespace weightscape {

// A command's summary, for people or as JSON.
class Report {
 public:
  using Rows = std::vector<std::vector<double>>;
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, Names,
                             std::vector<double>, std::vector<std::int64_t>, Rows>;

  // For a process that leaves the summary to another. It prints nothing.
  static Report none() { return {}; }

  void add(std::string key, Value value) { entries_.emplace_back(std::move(key), std::move(value)); }
  // The values of an array of this shape. More than two dimensions are folded into rows.
  void add(std::string key, const Column& values, const std::vector<std::int64_t>& shape);
  // Text that stands in for the table, for people.
  void show_only(std::string contents) { plain_ = std::move(contents); }

  [[nodiscard]] std::string as_text() const;
  [[nodiscard]] std::string as_json() const;

  int exit_status = 0;
  std::optional<Contents> contents;  // the result, if no file holds it

 private:
  std::vector<std::pair<std::string, Value>> entries_;
  std::string plain_;
};

}  // namespace weightscape
