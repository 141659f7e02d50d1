#pragma once

// weightscape as a C++20 library. A job is one of the program's commands, with the same options, results and
// messages. docs/library.md has an example.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#pragma GCC visibility push(default)

namespace weightscape::api {

// The study, a file or an option is at fault. Nothing has been written.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The job was asked to stop, or met its time limit. If it has an output, the same job resumes it.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Array {
  std::vector<std::string> dimensions;  // each is an array too, which holds its coordinates
  std::vector<std::int64_t> shape;
  std::string description;
  // The last dimension runs fastest. A missing value is NaN, empty text, or `fill_value`.
  std::variant<std::vector<double>, std::vector<std::int64_t>, std::vector<std::int32_t>,
               std::vector<std::int16_t>, std::vector<std::uint8_t>, std::vector<std::string>>
      values;
  std::optional<std::int64_t> fill_value = {};

  template <class T = double>
  [[nodiscard]] const std::vector<T>& as() const {
    return std::get<std::vector<T>>(values);
  }
};

// What a result file holds.
struct Result {
  std::map<std::string, std::variant<std::string, std::int64_t, double>> attributes;
  std::map<std::string, Array> arrays;
  std::string summary;  // of the job, as --json prints it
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

struct Job {
  std::string command;                  // "map", "storage-set", ...
  std::vector<std::string> files = {};  // its arguments, in order, but for those given below
  // By long name without the dashes, as in {"set", "run.steps=2000"}. A flag takes "true". With an "output"
  // the result stays in that file.
  std::vector<std::pair<std::string, std::string>> options = {};
  std::optional<std::string> study = {};  // TOML, in place of a study file
  std::optional<Table> patterns = {};     // in place of a file of patterns or prototypes

  // Both are called on the thread that runs the job.
  std::function<void(const std::string& message)> note = {};
  std::function<void(double done, double total, const std::string& unit)> progress = {};
  std::stop_token stop = {};
};

// Any failure that is neither an InputError nor Stopped is a std::exception.
Result run(const Job& job);

// The whole of a result file.
Result read(const std::filesystem::path& path);

std::string version();

}  // namespace weightscape::api

#pragma GCC visibility pop
