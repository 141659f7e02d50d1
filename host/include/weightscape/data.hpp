#pragma once

// What jobs take and give. Programs include <weightscape/weightscape.hpp>.

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)

namespace weightscape::api {

struct Array {
  using Values = std::variant<std::vector<double>, std::vector<std::int64_t>, std::vector<std::int32_t>,
                              std::vector<std::int16_t>, std::vector<std::uint8_t>, std::vector<std::string>>;

  std::vector<std::string> dimensions;  // each is an array too, which holds its coordinates
  std::vector<std::int64_t> shape;
  std::string description;
  // The last dimension runs fastest. A missing value is NaN, empty text, or `fill_value`.
  Values values;
  std::optional<std::int64_t> fill_value = {};

  template <class T = double>
  [[nodiscard]] const std::vector<T>& as() const {
    return std::get<std::vector<T>>(values);
  }
};

// What a command prints, by key and in order. A missing count is std::monostate.
struct Summary {
  using Rows = std::vector<std::vector<double>>;
  using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string,
                             std::vector<std::string>, std::vector<double>, std::vector<std::int64_t>, Rows>;

  std::vector<std::pair<std::string, Value>> entries;

  void add(std::string key, Value value) { entries.emplace_back(std::move(key), std::move(value)); }

  template <class T>
  [[nodiscard]] const T& at(const std::string& key) const {
    for (const auto& [name, value] : entries) {
      if (name == key) return std::get<T>(value);
    }
    throw std::out_of_range("the summary has no '" + key + "'");
  }
};

struct Result {
  using Attribute = std::variant<std::string, std::int64_t, double>;

  Summary summary = {};
  std::string file = {};  // the job's output, if it had one. The rest then stays there, for `read`
  std::map<std::string, Attribute> attributes = {};
  std::map<std::string, Array> arrays = {};
};

// A study that needs no file.
struct Toml {
  std::string text;
};

// A job's input: the path of a study or a result, a study's text, or a result. Every result holds its study.
struct Source {
  // NOLINTBEGIN(google-explicit-constructor): any of them may be passed as it is
  template <std::convertible_to<std::filesystem::path> Path>
  Source(const Path& file) : path(std::filesystem::path(file).string()) {}
  Source(Toml study) : toml(std::move(study.text)) {}
  // It refers to the result, which must outlive it.
  Source(const Result& held) : path(held.file), result(held.file.empty() ? &held : nullptr) {}
  // NOLINTEND(google-explicit-constructor)

  std::string path = {};
  std::optional<std::string> toml = {};
  const Result* result = nullptr;
};

// Patterns or prototypes. Columns go by their names, as a file's do, and else by position.
struct Table {
  std::int64_t width = 0;
  std::vector<double> values;  // row by row
  std::vector<std::string> column_names = {};
  std::vector<std::string> labels = {};  // one for each row, or none
  std::vector<double> tolerances = {};   // likewise; NaN for "auto"
  bool integer_labels = false;           // results hold them as numbers, if all are integers or empty
};

// The path of a table, or FILE.h5:DATASET; or the table itself.
using Patterns = std::variant<std::string, Table>;

}  // namespace weightscape::api

#pragma GCC visibility pop
