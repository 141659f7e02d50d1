// From TOML to a checked Study.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <fstream>
#include <utility>

#include "host/error.hpp"
#include "host/study/arrays.hpp"
#include "host/study/limits.hpp"
#include "host/study/read_network.hpp"
#include "host/study/read_points.hpp"
#include "host/study/read_run.hpp"

namespace weightscape {
namespace {

constexpr int longest_presentation = 1 << 20;

bool contains(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

void check_parameter_name(const Entry& entry, const std::string& name) {
  if (!is_identifier(name)) {
    entry.fail(text("'{}' cannot name a parameter: use letters, digits and _, and do not start with a digit.",
                    name));
  }
}

// Each memory key that an axis may sweep, with the check that its values get.
void check_memory_axis(const Entry& entry, const Axis& axis) {
  const Names keys{"memory.snr_db",       "memory.noise_std",
                   "memory.presentation", "memory.tolerance",
                   "memory.mismatch",     "memory.bits",
                   "memory.units",        "memory.unit",
                   "memory.settle",       "memory.relative_mismatch"};
  if (!contains(keys, axis.name))
    entry.fail(text("'{}' cannot be swept. {}", axis.name, suggestion(axis.name, keys)));
  if (axis.count > 100000) entry.fail("an axis over a memory key has at most 100000 values.");
  const std::map<std::string, std::pair<double, double>> whole{
      {"memory.presentation", {2, longest_presentation}},
      {"memory.settle", {0, longest_presentation - 1}},
      {"memory.bits", {0, 52}},
      {"memory.units", {1, most_units}}};
  for (std::int64_t i = 0; i < axis.count; ++i) {
    const double value = axis.value(i);
    if (axis.name == "memory.bits" && value == 1)
      entry.fail("a weight needs at least 2 bits. For no quantisation, use 0.");
    if (const auto range = whole.find(axis.name); range != whole.end()) {
      if (value != std::floor(value) || value < range->second.first || value > range->second.second) {
        entry.fail(text("{} takes whole numbers from {} to {}, not {}.", axis.name, range->second.first,
                        range->second.second, value));
      }
    } else if (value < 0 && axis.name != "memory.snr_db") {
      entry.fail(text("{} cannot be negative, as {} is.", axis.name, value));
    }
  }
}

double read_snr(const Entry& entry) {
  const bool none =
      entry.node().value_or(0.0) == HUGE_VAL || lower_case(entry.node().value_or(std::string())) == "inf";
  return none ? HUGE_VAL : entry.number();
}

Axis read_axis(const Entry& entry, bool sobol) {
  entry.allow_only({"name", "from", "to", "count", "values", "scale"});
  const Entry name = entry.require("name", "It is the parameter that the axis sweeps.");
  Axis axis;
  axis.name = name.word();
  if (!axis.sweeps_memory()) check_parameter_name(name, axis.name);
  if (const auto values = entry.find("values")) {
    if (entry.find("from") || entry.find("to") || entry.find("count"))
      values->fail("give either values, or from, to and count.");
    if (axis.name == "memory.snr_db" && values->node().is_array()) {
      std::ranges::transform(values->items(), std::back_inserter(axis.values), read_snr);
    } else if (axis.name == "memory.unit") {
      for (const Entry& item : values->items()) axis.values.push_back(item.choice(unit_names));
    } else {
      axis.values = read_list(*values);
    }
    if (axis.values.empty()) values->fail("the list is empty.");
    axis.count = std::ssize(axis.values);
  } else {
    if (axis.name == "memory.unit") name.fail(R"(units have names, so write values = ["paper", "filter"].)");
    constexpr std::string_view remedy = "An axis needs from, to and count, or else values.";
    axis.from = entry.require("from", remedy).number();
    axis.to = entry.require("to", remedy).number();
    axis.count = sobol && !entry.find("count") ? 2 : entry.require("count", remedy).integer(1, most_cells);
    if (axis.count == 1 && axis.from != axis.to)
      entry.require("count", remedy)
          .fail("one value cannot include both ends. Raise the count, or give values.");
    if (!std::isfinite(axis.to - axis.from)) entry.fail("the range is too wide.");
  }
  if (const auto scale = entry.find("scale"); scale && scale->choice({"linear", "log"}) == 1) {
    axis.is_log = true;
    if (!((axis.values.empty() ? std::min(axis.from, axis.to) : std::ranges::min(axis.values)) > 0))
      scale->fail("a logarithmic axis needs values above 0.");
  }
  if (axis.sweeps_memory()) check_memory_axis(name, axis);
  return axis;
}

void read_axes(const Entry& axes, bool sobol, Study& study) {
  if (axes.node().is_table()) axes.fail("write [[axis]], with double brackets, above each axis.");
  double cells = 1;
  for (const Entry& entry : axes.items()) {
    Axis axis = read_axis(entry, sobol);
    if (study.axis(axis.name) != nullptr) entry.fail(text("there is already an axis '{}'.", axis.name));
    if (std::ssize(study.axes) == (sobol ? most_sobol_axes : most_axes))
      entry.fail(text("a study has at most {} axes, or {} with run.sobol.", most_axes, most_sobol_axes));
    cells *= sobol ? 1 : static_cast<double>(axis.count);
    if (cells > static_cast<double>(most_cells))
      entry.fail(text("the axes make {:.3g} cells, and the limit is 2^40.", cells));
    study.places["axis." + axis.name] = entry.place();
    study.axes.push_back(std::move(axis));
  }
}

std::vector<double> read_per_input(const Entry& entry, std::size_t inputs) {
  std::vector<double> values = read_list(entry);
  if (!entry.node().is_array() && values.size() == 1) values.resize(inputs, double{values[0]});
  if (values.size() != inputs)
    entry.fail(text("there are {} values, but memory.inputs has {}.", values.size(), inputs));
  return values;
}

void read_box(const Entry& table, MemorySpec& memory) {
  if (table.find("low") || table.find("high")) {
    constexpr std::string_view remedy = "The storage box needs both low and high.";
    const Entry high = table.require("high", remedy);
    memory.low = read_per_input(table.require("low", remedy), memory.inputs.size());
    memory.high = read_per_input(high, memory.inputs.size());
    for (std::size_t i = 0; i < memory.inputs.size(); ++i) {
      if (memory.low[i] >= memory.high[i])
        high.fail(text("for '{}' it is not above memory.low.", memory.inputs[i]));
    }
  }
  if (const auto entry = table.find("lattice")) {
    double units = 1;
    for (const double count : read_per_input(*entry, memory.inputs.size())) {
      units *= count;
      if (count < 1 || count != std::floor(count))
        entry->fail(text("{} is not a whole number from 1 on.", count));
      if (units > most_units) entry->fail(text("a bank has at most {} units.", most_units));
      memory.lattice.push_back(static_cast<std::int64_t>(count));
    }
  }
}

void read_chip(const Entry& table, MemorySpec& memory) {
  if (const auto entry = table.find("mismatch")) memory.mismatch = entry->number_from(0);
  if (const auto entry = table.find("relative_mismatch")) memory.relative_mismatch = entry->number_from(0);
  if (const auto entry = table.find("bits")) {
    memory.bits = static_cast<int>(entry->integer(0, 52));
    if (memory.bits == 1) entry->fail("a weight needs at least 2 bits. For no quantisation, use 0.");
  }
  if (const auto entry = table.find("chips")) memory.chips = static_cast<int>(entry->integer(1, 10000));
  if (const auto entry = table.find("yield")) {
    memory.yield = entry->number();
    if (!(memory.yield > 0 && memory.yield <= 1))
      entry->fail("it is a share of the chips, above 0 and at most 1.");
  }
}

MemorySpec read_memory(const Entry& table) {
  table.allow_only({"inputs", "low", "high", "presentation", "tolerance", "snr_db", "noise_std", "lattice",
                    "mismatch", "relative_mismatch", "bits", "chips", "yield", "unit", "settle", "trials",
                    "max_units"});
  MemorySpec memory;
  const Entry inputs = table.require("inputs", "List the parameters that carry a pattern.");
  for (const Entry& item : inputs.items()) {
    if (contains(memory.inputs, item.word())) item.fail(text("'{}' is listed twice.", item.word()));
    check_parameter_name(item, item.word());
    memory.inputs.push_back(item.word());
  }
  if (memory.inputs.empty()) inputs.fail("the list is empty.");
  read_box(table, memory);
  if (const auto entry = table.find("presentation"))
    memory.presentation = static_cast<int>(entry->integer(2, longest_presentation));
  if (const auto entry = table.find("tolerance")) {
    memory.tolerance = entry->node().is_string() && entry->choice({"auto"}) == 0
                           ? std::nullopt
                           : std::optional(entry->number_from(0));
  }
  if (const auto entry = table.find("snr_db")) memory.snr_db = read_snr(*entry);
  if (const auto entry = table.find("noise_std")) {
    if (std::isfinite(memory.snr_db))
      entry->fail("the noise is given twice. Remove this or memory.snr_db, or set that to inf.");
    memory.noise_std = entry->number_from(0);
  }
  if (const auto entry = table.find("unit")) memory.filter = entry->choice(unit_names) == 1;
  if (const auto entry = table.find("settle"))
    memory.settle = static_cast<int>(entry->integer(0, longest_presentation - 1));
  read_chip(table, memory);
  if (const auto entry = table.find("trials")) memory.trials = entry->integer(100, 100000000);
  if (const auto entry = table.find("max_units")) memory.max_units = entry->integer(1, most_units);
  return memory;
}

// A name that nothing uses is a slip, and would give a map that is flat along it.
void check_all_used(const Study& study, const Entry& root) {
  const Names used = study.used_parameters();
  const auto check = [&](const std::string& name, const std::string& place) {
    if (contains(used, name)) return;
    refuse("{}: nothing in the network depends on '{}'. Put \"{}\" where it belongs, or remove it.{}", place,
           name, name, used.empty() ? "" : " " + suggestion(name, used));
  };
  for (const Axis& axis : study.axes) {
    if (!axis.sweeps_memory()) check(axis.name, study.place("axis." + axis.name));
    if (axis.sweeps_memory() && !study.memory)
      refuse("{}: axis '{}' needs a [memory] table.", study.place("axis." + axis.name), axis.name);
  }
  if (study.memory) {
    for (const std::string& name : study.memory->inputs)
      check(name, root.require("memory", "").require("inputs", "").place());
  }
  // A spare value in the file does no harm, but one that a setting gave was meant to have an effect.
  for (const auto& [name, value] : study.parameters) {
    const Entry entry = root.require("parameters", "").require(name, "");
    if (entry.is_setting()) check(name, entry.place());
  }
}

Given how_given(const std::optional<Entry>& entry) {
  if (!entry) return Given::by_default;
  return entry->is_setting() ? Given::by_setting : Given::in_study;
}

}  // namespace

Study parse_study(std::string_view toml, const std::string& origin, const Names& settings) {
  const toml::table document = parse_document(toml, origin, settings);
  Study study;
  const Entry root(document, "", origin, study.tables);
  root.allow_only({"network", "input", "parameters", "axis", "run", "ensemble", "receiver", "memory"});
  study.origin = origin;
  for (const std::string& key : root.keys()) study.places[key] = root.require(key, "").place();

  Names declared;
  const auto declare = [&](const std::string& name) {
    if (is_identifier(name) && !contains(declared, name)) declared.push_back(name);
  };
  if (const auto table = root.find("parameters")) {
    for (const std::string& name : table->keys()) {
      const Entry entry = table->require(name, "");
      check_parameter_name(entry, name);
      study.parameters[name] = entry.number();
      declared.push_back(name);
    }
  }
  const toml::table defaults;
  const Entry run = root.find("run").value_or(Entry(defaults, "run", origin, study.tables));
  study.run.sobol = read_sobol(run);
  if (const auto axes = root.find("axis")) read_axes(*axes, study.run.sobol > 0, study);
  if (const auto points = run.find("points")) read_points(*points, study);
  for (const Axis& axis : study.axes) declare(axis.name);
  if (const auto table = root.find("memory")) {
    study.memory = read_memory(*table);
    study.tolerance_given = how_given(table->find("tolerance"));
    std::ranges::for_each(study.memory->inputs, declare);
  }

  AffineReader reader(declared, study.places);
  study.network = read_network(root, reader);
  if (const auto table = root.find("ensemble")) study.ensemble = read_ensemble(*table, reader);
  study.run = read_run(run, study);
  study.steps_given = how_given(run.find(study.run.flow ? "duration" : "steps"));
  if (const auto table = root.find("receiver")) study.receiver = read_receiver(*table, study);
  if (const auto table = root.find("input")) study.input = read_input(*table, study, reader);
  check_all_used(study, root);
  return study;
}

Study read_study_file(const std::filesystem::path& path, const Names& settings) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) refuse("{}: cannot be read: {}.", path.string(), std::strerror(errno));
  if (std::filesystem::is_directory(path)) refuse("{}: is a folder, not a study.", path.string());
  std::string toml;
  StudyLimits limits(path.string(), most_study_bytes);
  for (std::array<char, 65536> chunk{}; stream.read(chunk.data(), chunk.size()).gcount() > 0;) {
    limits.check({chunk.data(), static_cast<std::size_t>(stream.gcount())});
    toml.append(chunk.data(), stream.gcount());
  }
  return parse_study(toml, path.string(), settings);
}

}  // namespace weightscape
