// From a Study back to TOML.

#include <algorithm>
#include <cmath>
#include <span>

#include "host/study/study.hpp"

namespace weightscape {
namespace {

// Without an exponent, a large number would be read as an integer and overflow.
std::string literal(double value) {
  return std::abs(value) < 1e15 ? text("{}", value + 0.0) : text("{:.17g}", value);
}
std::string literal(std::integral auto value) { return text("{}", value); }
// It leaves no empty line, since those are what part the tables.
std::string escaped(std::string_view words, bool keeps_lines) {
  std::string result;
  for (const char letter : words) {
    if (letter == '\n') {
      result += keeps_lines && !result.empty() && result.back() != '\n' ? "\n" : "\\n";
    } else if (letter == '"' || letter == '\\' || std::iscntrl(static_cast<unsigned char>(letter)) != 0) {
      result += text("\\u{:04X}", static_cast<int>(letter));
    } else {
      result += letter;
    }
  }
  return result;
}
std::string literal(const std::string& word) { return text("\"{}\"", escaped(word, false)); }
std::string literal(const Affine& value) {
  return value.is_constant() ? literal(value.constant) : literal(to_text(value));
}

template <class Range>
std::string list(const Range& values) {
  Names items;
  for (const auto& value : values) items.push_back(literal(value));
  return "[" + joined(items) + "]";
}

template <class Value>
std::string one_or_list(const std::vector<Value>& values) {
  return std::ranges::count(values, values[0]) == std::ssize(values) ? literal(values[0]) : list(values);
}

template <class Value>
std::string rows(const std::vector<Value>& values, int columns) {
  std::string result = "[\n";
  for (std::size_t first = 0; first < values.size(); first += columns) {
    result += "  " + list(std::span(values).subspan(first, columns)) + ",\n";
  }
  return result + "]";
}

std::string linear_part(const NetworkSpec& network) {
  Affines diagonal;
  for (std::size_t e = 0; e < network.linear.size(); ++e) {
    if (e % (network.size + 1) == 0) {
      diagonal.push_back(network.linear[e]);
    } else if (!network.linear[e].is(0)) {
      return rows(network.linear, network.size);
    }
  }
  return one_or_list(diagonal);
}

class Writer {
 public:
  void table(std::string_view heading) { toml_ += text("{}{}\n", toml_.empty() ? "" : "\n", heading); }
  void key(std::string_view name, const std::string& value) { toml_ += text("{} = {}\n", name, value); }
  [[nodiscard]] const std::string& toml() const { return toml_; }

 private:
  std::string toml_;
};

void write_equations(const Equations& equations, Writer& out) {
  out.key("equations", "\"\"\"\n" + escaped(equations.text, true) + R"(""")");
  for (const auto& [variable, modulus] : equations.modulo) out.key("modulo." + variable, literal(modulus));
}

void write_weights(const NetworkSpec& network, Writer& out) {
  Names activations;
  for (int i = 0; i < network.size; ++i) {
    const bool named = network.formulas.empty() || !network.formulas[i];
    activations.push_back(named ? activation_names()[static_cast<std::size_t>(network.activation[i])]
                                : network.formulas[i]->text);
  }
  out.key("form", network.activity ? "\"activity\"" : "\"rate\"");
  out.key("activation", one_or_list(activations));
  out.key("weights", rows(network.weights, network.size));
  out.key("weight_scale", literal(network.weight_scale));
  out.key("bias", one_or_list(network.bias));
  out.key("linear", linear_part(network));
  out.key("gain", one_or_list(network.gain));
  out.key("amplitude", one_or_list(network.amplitude));
  if (network.is_flow()) out.key("time_constant", one_or_list(network.time_constant));
}

void write_network(const NetworkSpec& network, Writer& out) {
  out.table("[network]");
  if (network.equations || network.is_flow())
    out.key("time", network.is_flow() ? R"("continuous")" : R"("discrete")");
  if (network.equations) {
    write_equations(*network.equations, out);
  } else {
    write_weights(network, out);
  }
  if (!network.start.empty()) out.key("start", list(network.start));
  out.key("drive", list(network.drive));
  if (!network.coupling.empty()) out.key("coupling", one_or_list(network.coupling));
}

void write_input(const InputSpec& input, Writer& out) {
  out.table("[input]");
  if (input.names.empty()) {
    out.key("weights", rows(input.weights, input.channels));
  } else {
    out.key("names", list(input.names));
  }
  if (input.signal == InputSpec::Signal::samples) {
    out.key("signal", rows(input.samples, input.channels));
  } else {
    out.key("signal", input.signal == InputSpec::Signal::uniform ? "\"uniform\"" : "\"normal\"");
  }
  out.key("scale", literal(input.scale));
}

void write_axis(const Axis& axis, Writer& out) {
  out.table("[[axis]]");
  out.key("name", literal(axis.name));
  if (axis.values.empty()) {
    out.key("from", literal(axis.from));
    out.key("to", literal(axis.to));
    out.key("count", literal(axis.count));
  } else if (axis.name == "memory.unit") {
    Names names;
    for (const double value : axis.values) names.push_back(unit_names[static_cast<std::size_t>(value)]);
    out.key("values", list(names));
  } else {
    out.key("values", list(axis.values));
  }
  if (axis.is_log) out.key("scale", R"("log")");
}

void write_run(const RunSpec& run, Writer& out) {
  out.table("[run]");
  if (const auto& flow = run.flow) {
    out.key("transient", literal(flow->transient));
    out.key("duration", literal(flow->duration));
    out.key("sample", literal(flow->sample));
    out.key("accuracy", literal(flow->accuracy));
    out.key("observe", literal(flow->observe));
    if (flow->step_budget) out.key("step_budget", literal(*flow->step_budget));
  } else {
    out.key("transient", literal(run.transient));
    out.key("steps", literal(run.steps));
  }
  out.key("precision", run.single ? "\"single\"" : "\"double\"");
  out.key("seed", literal(run.seed));
  out.key("exponents", literal(run.exponents));
  if (!run.frozen_drive.empty()) out.key("frozen_drive", list(run.frozen_drive));
  out.key("escape", literal(run.escape));
  if (run.target_error > 0) {
    out.key("target_error", literal(run.target_error));
    out.key(run.flow ? "max_duration" : "max_steps",
            run.flow ? literal(run.flow->max_duration) : literal(run.max_steps));
  }
  if (run.starts > 1) {
    out.key("starts", literal(run.starts));
    out.key("start_spread", literal(run.start_spread));
  }
  if (!run.continuation.empty()) out.key("continuation", literal(run.continuation));
  if (run.sobol > 0) out.key("sobol", literal(run.sobol));
  if (run.refine > 0) out.key("refine", literal(run.refine));
  if (!run.gali.empty()) out.key("gali", list(run.gali));
  if (run.covariant) out.key("covariant", "true");
}

void write_ensemble(const EnsembleSpec& ensemble, Writer& out) {
  out.table("[ensemble]");
  out.key("samples", literal(ensemble.samples));
  out.key("spread", literal(ensemble.spread));
  out.key("connections", ensemble.wired_only ? "\"wired\"" : "\"all\"");
}

void write_receiver(const ReceiverSpec& receiver, Writer& out) {
  out.table("[receiver]");
  out.key("noise_std", literal(receiver.noise_std));
  out.key("mismatch", literal(receiver.mismatch));
  out.key("threshold", literal(receiver.threshold));
  out.key("trials", literal(receiver.trials));
}

void write_memory(const MemorySpec& memory, Writer& out) {
  out.table("[memory]");
  out.key("inputs", list(memory.inputs));
  if (!memory.low.empty()) {
    out.key("low", list(memory.low));
    out.key("high", list(memory.high));
  }
  if (!memory.lattice.empty()) out.key("lattice", list(memory.lattice));
  out.key("presentation", literal(memory.presentation));
  if (memory.filter) out.key("unit", literal(unit_names[1]));
  if (memory.settle) out.key("settle", literal(*memory.settle));
  out.key("tolerance", memory.tolerance ? literal(*memory.tolerance) : "\"auto\"");
  if (memory.noise_std) {
    out.key("noise_std", literal(*memory.noise_std));
  } else {
    out.key("snr_db", literal(memory.snr_db));
  }
  out.key("mismatch", literal(memory.mismatch));
  if (memory.relative_mismatch > 0) out.key("relative_mismatch", literal(memory.relative_mismatch));
  out.key("bits", literal(memory.bits));
  if (memory.relative_mismatch > 0 || memory.chips != MemorySpec().chips ||
      memory.yield != MemorySpec().yield) {
    out.key("chips", literal(memory.chips));
    out.key("yield", literal(memory.yield));
  }
  out.key("trials", literal(memory.trials));
  out.key("max_units", literal(memory.max_units));
}

}  // namespace

std::string to_toml(const Study& study) {
  Writer out;
  write_network(study.network, out);
  if (study.input) write_input(*study.input, out);
  if (!study.parameters.empty()) out.table("[parameters]");
  for (const auto& [name, value] : study.parameters) out.key(name, literal(value));
  const auto is_listed = [&](const Axis& axis) { return study.run.listed > 0 && !axis.sweeps_memory(); };
  for (const Axis& axis : study.axes) {
    if (!is_listed(axis)) write_axis(axis, out);
  }
  write_run(study.run, out);
  for (const Axis& axis : study.axes) {
    if (is_listed(axis)) out.key("points." + axis.name, list(axis.values));
  }
  if (study.ensemble) write_ensemble(*study.ensemble, out);
  if (study.receiver) write_receiver(*study.receiver, out);
  if (study.memory) write_memory(*study.memory, out);
  return out.toml();
}

}  // namespace weightscape
