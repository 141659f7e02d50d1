#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "host/file/result.hpp"
#include "tools/command.hpp"
#include "tools/library/weightscape/weightscape.hpp"

namespace weightscape {
namespace {

// For a command that can only write a file, when the caller wants none.
class ScratchFolder {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "weightscape-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::runtime_error(text("cannot make {}: {}", path_, std::strerror(errno)));
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] std::string file() const { return path_ + "/result"; }

 private:
  std::string path_;
};

bool is_option(const Argument& argument) { return argument.names.starts_with('-'); }

std::string long_name(const Argument& option) { return option.names.substr(option.names.rfind("--") + 2); }

void assign(const Argument& argument, const std::string& value) {
  const double number = parse_number(value).value_or(NAN);
  std::visit(
      [&]<class T>(T* target) {
        if constexpr (std::is_same_v<T, Names>) {
          target->push_back(value);
        } else if constexpr (std::is_same_v<T, std::string>) {
          *target = value;
        } else if constexpr (std::is_same_v<T, bool>) {
          if (value != "true" && value != "false")
            refuse("{} {}: it is true or false.", argument.names, value);
          *target = value == "true";
        } else {
          if (std::isnan(number)) refuse("{} {}: it must be a number.", argument.names, value);
          if (std::is_same_v<T, int> &&
              !(number >= 1 && number <= largest_count && number == std::floor(number)))
            refuse("{} {}: it must be a whole number from 1 to {}.", argument.names, value, largest_count);
          *target = static_cast<T>(number);
        }
      },
      argument.target);
}

void assign_files(const Command& command, const api::Job& job) {
  auto file = job.files.begin();
  bool study_used = !job.study;
  bool patterns_used = !job.patterns;
  for (const Argument& argument : command.arguments) {
    if (is_option(argument)) continue;
    if (argument.names == "STUDY" && !std::exchange(study_used, true)) continue;
    if ((argument.names == "PATTERNS" || argument.names == "PROTOTYPES") &&
        !std::exchange(patterns_used, true))
      continue;
    if (file == job.files.end() && argument.required) refuse("{} is required.", argument.names);
    while (file != job.files.end()) {
      assign(argument, *file++);
      if (!std::holds_alternative<Names*>(argument.target)) break;
    }
  }
  if (file != job.files.end()) refuse("{}: `{}` takes no further file.", *file, command.name);
  if (!study_used || !patterns_used)
    refuse("`{}` takes no {}.", command.name, study_used ? "patterns" : "study");
}

void assign_options(const Command& command, const api::Job& job) {
  std::map<std::string, const Argument*> options;
  Names known;
  for (const Argument& argument : command.arguments) {
    if (is_option(argument)) options[known.emplace_back(long_name(argument))] = &argument;
  }
  for (const auto& [name, value] : job.options) {
    if (!options.contains(name))
      refuse("`{}` has no option '{}'. {}", command.name, name, suggestion(name, known));
    assign(*options.at(name), value);
  }
}

Names to_text(const std::vector<std::uint8_t>& bytes, std::size_t bytes_each) {
  Names words;
  for (auto first = bytes.begin(); first != bytes.end(); first += static_cast<std::ptrdiff_t>(bytes_each))
    words.emplace_back(first, std::find(first, first + static_cast<std::ptrdiff_t>(bytes_each), 0));
  return words;
}

api::Result to_result(Contents contents) {
  const Layout& layout = contents.layout;
  api::Result result{stored_attributes(layout), {}, {}};
  const auto add = [&](const std::string& name, const Names& dimensions, const std::string& description,
                       Column values, std::optional<std::int64_t> fill) {
    Shape shape;
    for (const std::string& dimension : dimensions) shape.push_back(layout.dimension(dimension).size);
    result.arrays[name] = {dimensions, shape, description, std::move(values), fill};
  };
  for (const Dimension& one : layout.dimensions) {
    if (one.name != byte_dimension) add(one.name, {one.name}, "", one.coordinates(0, one.size), {});
  }
  for (Constant& one : contents.layout.constants) {
    const std::optional<std::int64_t> fill = one.fill_value();
    add(one.name, one.dimensions, one.description, std::move(one.values), fill);
  }
  for (const Field& field : layout.fields) {
    Names dimensions = layout.outer;
    Column& values = contents.values.at(field.name);
    if (field.holds_text()) {
      values = to_text(std::get<std::vector<std::uint8_t>>(values), layout.extent(field.inner));
    } else {
      dimensions.insert(dimensions.end(), field.inner.begin(), field.inner.end());
    }
    add(field.name, dimensions, field.description, std::move(values), field.fill_value());
  }
  return result;
}

api::Result run_command(const api::Job& job) {
  Session session;
  session.embedded = true;
  session.study_text = job.study;
  if (job.patterns) {
    const api::Table& table = *job.patterns;
    session.pattern_array = {table.width,  table.values,     table.column_names,
                             table.labels, table.tolerances, table.integer_labels};
  }
  const std::vector<Command> commands = library_commands(session);
  const Command& command = command_named(commands, job.command);
  assign_files(command, job);
  assign_options(command, job);
  std::optional<ScratchFolder> scratch;
  if (session.output.empty() && std::ranges::any_of(command.arguments, [](const Argument& one) {
        return is_option(one) && one.required;
      }))
    session.output = scratch.emplace().file();

  session.start_clock();
  if (job.note) session.control.note = job.note;
  if (job.progress) {
    session.control.progress = [&](double done, double total, std::string_view unit) {
      job.progress(done, total, std::string(unit));
    };
  }
  const std::stop_callback on_stop(job.stop, [&] { session.control.stop = true; });
  Report report = command.run();
  if (scratch && Hdf5File::is_hdf5(session.output)) report.contents = Result(session.output).contents();
  api::Result result = report.contents ? to_result(*std::move(report.contents)) : api::Result();
  result.summary = report.as_json();
  return result;
}

template <class Action>
api::Result with_public_errors(const Action& action) {
  const Hdf5ErrorHandlerGuard guard;
  try {
    return action();
  } catch (const InputError& error) {
    throw api::InputError(error.what());
  } catch (const Stopped& stop) {
    throw api::Stopped(stop.what());
  }
}

}  // namespace

api::Result api::run(const Job& job) {
  return with_public_errors([&] { return run_command(job); });
}

api::Result api::read(const std::filesystem::path& path) {
  return with_public_errors([&] { return to_result(weightscape::Result(path).contents()); });
}

std::string api::version() { return WEIGHTSCAPE_VERSION; }

}  // namespace weightscape
