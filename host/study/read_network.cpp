#include "host/study/read_network.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "host/formula/parser.hpp"

namespace weightscape {
namespace {

// A single word is a name, and anything else a formula in u.
void read_activations(const Entry& entry, AffineReader& reader, NetworkSpec& network) {
  for (const Entry& item : entry.items()) {
    const std::string word = item.word();
    const bool named = is_identifier(trimmed(word)) && trimmed(word) != "u";
    network.activation.push_back(named ? static_cast<Activation>(item.choice(activation_names()))
                                       : Activation::identity);
    auto& formula = network.formulas.emplace_back();
    if (named) continue;
    if (std::ranges::contains(reader.declared(), "u"))
      item.fail("u is an activation's argument. Rename the parameter 'u'.");
    formula = std::make_shared<const Expression>(parse_word(item, [&](const std::string& source) {
      return parse_expression(source, reader.declared(), "u", network.time);
    }));
    if (formula->formula[formula->root].varies != Varies::by_step)
      item.fail("an activation must depend on its argument, u.");
    reader.note_use(formula->formula.parameters(), item.place());
  }
  if (network.activation.size() == 1) {
    network.activation.resize(network.size, Activation(network.activation[0]));
    network.formulas.resize(network.size, std::shared_ptr(network.formulas[0]));
  }
  if (std::ssize(network.activation) != network.size) {
    entry.fail(text("there are {} names, but the network has {} neurons. Give one name, or one for each.",
                    network.activation.size(), network.size));
  }
  if (std::ranges::count(network.formulas, nullptr) == network.size) network.formulas.clear();
}

Affines read_linear(const Entry& entry, std::size_t size, AffineReader& reader) {
  const Matrix<Affine> given = reader.array(entry, size);
  if (given.rows == size && given.columns == size) return given.values;
  if (!given.is_line())
    entry.fail(text("it is {} x {}, but the network has {} neurons.", given.rows, given.columns, size));
  const Affines diagonal = reader.per_neuron(entry, size);
  Affines matrix(size * size);
  for (std::size_t i = 0; i < size; ++i) matrix[i * size + i] = diagonal[i];
  return matrix;
}

// With network.size, one weight stands for all, and the default is 0.
Matrix<Affine> read_weights(const Entry& table, AffineReader& reader) {
  const auto size_entry = table.find("size");
  const auto size = static_cast<std::size_t>(size_entry ? size_entry->integer(1, most_neurons) : 0);
  if (size_entry && !table.find("weights")) return {size, size, Affines(size * size)};
  Matrix<Affine> weights = reader.array(
      table.require("weights", "Give one row for each neuron, or a CSV file; or else give equations."), 0);
  if (!size_entry || weights.rows == size) return weights;
  if (weights.rows != 1)
    size_entry->fail(text("network.weights has {} rows. Remove one of the two.", weights.rows));
  return {size, size, Affines(size * size, weights.values[0])};
}

Affines read_time_constants(const Entry& table, const NetworkSpec& network, AffineReader& reader) {
  const auto entry = table.find("time_constant");
  if (!entry) return Affines(network.is_flow() ? network.size : 0, {1, {}});
  if (!network.is_flow()) entry->fail(R"(only a flow has one. Set network.time = "continuous".)");
  const Affines constants = reader.per_neuron(*entry, network.size);
  if (std::ranges::any_of(constants,
                          [](const Affine& one) { return one.is_constant() && one.constant <= 0; }))
    entry->fail("it must be above 0.");
  return constants;
}

NetworkSpec read_weighted(const Entry& table, Time time, AffineReader& reader) {
  table.allow_only({"weights", "weight_scale", "activation", "form", "bias", "linear", "gain", "amplitude",
                    "start", "drive", "size", "time", "time_constant", "coupling", "equations"});
  NetworkSpec network;
  network.time = time;
  Matrix<Affine> weights = read_weights(table, reader);
  const std::size_t size = weights.rows;
  network.size = static_cast<int>(size);
  network.weights = std::move(weights.values);
  read_activations(table.require("activation", suggestion("", activation_names())), reader, network);
  if (const auto form = table.find("form")) network.activity = form->choice({"rate", "activity"}) == 1;
  if (const auto scale = table.find("weight_scale")) network.weight_scale = reader.one(*scale);
  const auto per_neuron = [&](const std::string& key, Affines otherwise) {
    const auto entry = table.find(key);
    return entry ? reader.per_neuron(*entry, size) : std::move(otherwise);
  };
  network.bias = per_neuron("bias", Affines(size));
  network.gain = per_neuron("gain", Affines(size, {1, {}}));
  network.amplitude = per_neuron("amplitude", Affines(size, {1, {}}));
  network.start = per_neuron("start", {});
  const auto linear = table.find("linear");
  network.linear = linear ? read_linear(*linear, size, reader) : Affines(size * size);
  network.time_constant = read_time_constants(table, network, reader);
  return network;
}

Names channel_names(const Entry& input, const AffineReader& reader) {
  const Entry entry = input.require("names", "Name each channel, so that the equations can use it.");
  Names names;
  for (const Entry& item : entry.items()) {
    const std::string name = item.word();
    if (!is_identifier(name)) item.fail("a name has letters, digits and _, and does not start with a digit.");
    if (std::ranges::contains(names, name) || std::ranges::contains(reader.declared(), name))
      item.fail(text("'{}' already names a parameter or a channel.", name));
    names.push_back(name);
  }
  if (names.empty()) entry.fail("the list is empty.");
  return names;
}

int variable_named(const Entry& entry, const std::string& name, const Names& variables) {
  const auto found = std::ranges::find(variables, name);
  if (found == variables.end())
    entry.fail(text("there is no variable '{}'. {}", name, suggestion(name, variables)));
  return static_cast<int>(found - variables.begin());
}

Affines read_start(const Entry& entry, const Names& variables, AffineReader& reader) {
  if (!entry.node().is_table()) return reader.per_neuron(entry, variables.size());
  entry.allow_only(variables);
  Affines start;
  for (const std::string& name : variables)
    start.push_back(reader.one(entry.require(name, "Give every variable's start.")));
  return start;
}

NetworkSpec read_equations(const Entry& root, const Entry& table, Time time, AffineReader& reader) {
  const Entry source = table.require("equations", "");
  for (const char* key : {"weights", "activation"}) {
    if (const auto entry = table.find(key))
      entry->fail("give either equations, or weights and an activation.");
  }
  table.allow_only({"equations", "time", "start", "drive", "coupling", "modulo"});
  static_cast<void>(
      table.require("time", R"(For a map, write time = "discrete", and for a flow "continuous".)"));
  if (const auto ensemble = root.find("ensemble"))
    ensemble->fail("an ensemble draws weights, and equations have none. Use run.sobol.");
  const auto input = root.find("input");
  const Names channels = input ? channel_names(*input, reader) : Names();
  Equations equations = parse_word(source, [&](const std::string& word) {
    return parse_equations(word, reader.declared(), channels, time);
  });
  reader.note_use(equations.formula.parameters(), source.place());
  if (input && equations.used(Op::channel).empty()) input->fail("the equations use none of its channels.");
  if (const auto modulo = table.find("modulo")) {
    for (const std::string& name : modulo->keys()) {
      const Entry entry = modulo->require(name, "");
      const int variable = variable_named(entry, name, equations.variables);
      const Affine modulus = reader.one(entry);
      if (modulus.is_constant() && modulus.constant <= 0) entry.fail("it must be above 0.");
      add_angle(equations, variable, to_text(modulus), reader.declared(), time);
    }
  }
  NetworkSpec network;
  network.time = time;
  network.size = static_cast<int>(equations.variables.size());
  if (const auto start = table.find("start")) network.start = read_start(*start, equations.variables, reader);
  network.equations = std::make_shared<const Equations>(std::move(equations));
  return network;
}

// In the order of the entry.
std::vector<int> read_drive(const Entry& entry, const NetworkSpec& network, bool is_coupled) {
  const std::vector<int> drive = read_variables(entry, network);
  if (std::ssize(drive) == network.size && !is_coupled) {
    entry.fail(
        text("every {} is in the drive, so there is no response. Leave at least one out, or set "
             "network.coupling.",
             network.equations ? "variable" : "neuron"));
  }
  return drive;
}

// Sorts the drive with it.
void read_coupling(const Entry& entry, NetworkSpec& network, AffineReader& reader) {
  if (network.drive.empty()) entry.fail("there is no drive to couple. Set network.drive.");
  for (const Entry& item : entry.items()) network.coupling.push_back(reader.one(item));
  if (network.coupling.size() == 1)
    network.coupling.resize(network.drive.size(), Affine(network.coupling[0]));
  if (network.coupling.size() != network.drive.size()) {
    entry.fail(text("there are {} values, but network.drive lists {}. Give one, or one for each.",
                    network.coupling.size(), network.drive.size()));
  }
  std::ranges::sort(std::views::zip(network.drive, network.coupling), {},
                    [](const auto& pair) { return std::get<0>(pair); });
}

void read_input_weights(const Entry& table, const Study& study, InputSpec& input) {
  const auto size = static_cast<std::size_t>(study.network.size);
  const Entry weights =
      table.require("weights", "Give one row for each neuron, with a column for each input channel.");
  Matrix<double> matrix = read_numbers(weights, size);
  if (matrix.values.size() == 1) matrix = {size, 1, std::vector<double>(size, matrix.values[0])};
  if (matrix.rows == 1 && matrix.columns == size) std::swap(matrix.rows, matrix.columns);
  if (matrix.rows != size)
    weights.fail(text("there are {} rows, but the network has {} neurons.", matrix.rows, size));
  input.channels = static_cast<int>(matrix.columns);
  input.weights = std::move(matrix.values);
}

}  // namespace

std::vector<int> read_variables(const Entry& entry, const NetworkSpec& network) {
  std::vector<double> listed;
  if (network.equations) {
    for (const Entry& item : entry.items())
      listed.push_back(item.node().is_string()
                           ? variable_named(item, item.word(), network.equations->variables)
                           : item.number());
  } else {
    listed = read_list(entry);
  }
  const std::string_view kind = network.equations ? "variable" : "neuron";
  std::vector<int> variables;
  for (const double value : listed) {
    if (value != std::floor(value) || value < 0 || value >= network.size)
      entry.fail(text("there is no {} {}: they count from 0 to {}.", kind, value, network.size - 1));
    if (std::ranges::contains(variables, static_cast<int>(value)))
      entry.fail(text("{} {} is listed twice.", kind, value));
    variables.push_back(static_cast<int>(value));
  }
  return variables;
}

NetworkSpec read_network(const Entry& root, AffineReader& reader) {
  const Entry table = root.require("network", "A study needs a [network] table.");
  const auto given = table.find("time");
  const Time time = given ? static_cast<Time>(given->choice({"discrete", "continuous"})) : Time::discrete;
  NetworkSpec network = table.find("equations") ? read_equations(root, table, time, reader)
                                                : read_weighted(table, time, reader);
  const auto coupling = table.find("coupling");
  if (const auto drive = table.find("drive")) {
    network.drive = read_drive(*drive, network, coupling.has_value());
  } else if (root.find("memory")) {
    if (network.size == 1 && !coupling)
      table.fail("a memory needs at least two neurons: one to transmit, and a response.");
    network.drive = {0};
  }
  if (coupling) read_coupling(*coupling, network, reader);
  std::ranges::sort(network.drive);
  return network;
}

InputSpec read_input(const Entry& table, const Study& study, AffineReader& reader) {
  table.allow_only({study.network.equations ? "names" : "weights", "signal", "scale"});
  InputSpec input;
  if (study.network.equations) {
    input.names = channel_names(table, reader);
    input.channels = static_cast<int>(input.names.size());
  } else {
    read_input_weights(table, study, input);
  }
  if (const auto scale = table.find("scale")) input.scale = reader.one(*scale);

  if (const auto& flow = study.run.flow) {
    for (const double time : {flow->transient, flow->duration}) {
      if (std::abs(std::remainder(time, flow->sample)) > 1e-9 * time) {
        table.fail(
            text("with an input, run.transient and run.duration must be multiples of run.sample, which "
                 "is {}.",
                 flow->sample));
      }
    }
  }
  const auto signal = table.find("signal");
  if (!signal) return input;
  if (signal->node().is_string() && is_identifier(signal->word())) {
    input.signal = static_cast<InputSpec::Signal>(signal->choice({"uniform", "normal"}));
    return input;
  }
  if (study.run.target_error > 0)
    signal->fail("run.target_error needs a signal without an end. Use uniform or normal, or a fixed run.");
  Matrix<double> samples = read_numbers(*signal);
  if (samples.rows == 1 && input.channels == 1) std::swap(samples.rows, samples.columns);
  if (std::cmp_not_equal(samples.columns, input.channels)) {
    signal->fail(text("it has {} columns, but input.{} has {}.", samples.columns,
                      input.names.empty() ? "weights" : "names", input.channels));
  }
  // A flow also hears the sample at its last moment.
  if (const std::int64_t needed =
          study.run.transient * (study.run.covariant ? 2 : 1) + study.run.steps + (study.run.flow ? 1 : 0);
      std::cmp_less(samples.rows, needed)) {
    signal->fail(text("it has {} {}, but run.transient{} and {} need {}. Shorten the run.", samples.rows,
                      study.run.flow ? "samples" : "steps",
                      study.run.covariant ? ", twice for run.covariant," : "", study.run.length_key(),
                      needed));
  }
  input.signal = InputSpec::Signal::samples;
  input.samples = std::move(samples.values);
  return input;
}

}  // namespace weightscape
