#include "host/design/structure.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/random.hpp"

namespace weightscape {
namespace {

std::size_t pick(Engine& random, std::size_t count) { return random() % count; }

double rounded(double value) { return std::round(value * 1e4) / 1e4; }

// Tent networks are by far the likeliest to be chaotic over a whole box, so they get half of the draws.
Activation random_activation(const DesignSpace& space, Engine& random) {
  if (std::ranges::contains(space.activations, Activation::tent) && random() % 2 == 0)
    return Activation::tent;
  return space.activations[pick(random, space.activations.size())];
}

Study blank_study(const std::vector<Activation>& activations, const Study& base) {
  const std::size_t n = activations.size();
  Study study;
  study.origin = base.origin;
  study.run = base.run;
  study.run.continuation.clear();
  study.run.gali.clear();
  study.run.covariant = false;
  study.run.listed = 0;
  study.run.exponents = static_cast<int>(n);
  study.memory = base.memory;
  study.memory->inputs = {};
  study.memory->lattice = {};
  study.memory->max_units = std::max<std::int64_t>(base.memory->max_units, 10000000);
  study.network = {static_cast<int>(n), false,   activations, Affines(n * n),
                   Affines(n * n),      {1, {}}, Affines(n),  Affines(n, {1, {}}),
                   Affines(n, {1, {}}), {},      {0}};
  return study;
}

}  // namespace

double uniform(Engine& random, double low, double high) {
  return low + (high - low) * static_cast<double>(random() >> 11U) * 0x1p-53;
}

double normal(Engine& random) { return Random(random(), Stream::design, 0).normal(0).first; }

double Structure::half_width(int input) const { return std::exp(genes[wires.size() + neurons() + input]); }

std::vector<double> Structure::corner(double side) const {
  std::vector<double> point(inputs());
  for (int i = 0; i < inputs(); ++i) point[i] = genes[i] + side * half_width(i);
  return point;
}

double Structure::log_volume() const {
  return std::reduce(genes.end() - inputs(), genes.end()) + inputs() * std::log(2.0);
}

void Structure::scale_box(double factor) {
  for (double& gene : std::span(genes).last(inputs())) gene += std::log(factor);
}

double Structure::excess_over(double max_weight) const {
  double excess = 0;
  for (int g = 0; g < std::ssize(wires) + neurons(); ++g)
    excess += std::max(0.0, std::abs(genes[g]) + (g < inputs() ? half_width(g) : 0) - max_weight);
  return excess;
}

double Structure::quantum(int bits) const {
  double largest = 0;
  for (int w = 0; w < std::ssize(wires); ++w)
    largest = std::max(largest, std::abs(genes[w]) + (w < inputs() ? half_width(w) : 0));
  return largest / (std::ldexp(1, bits - 1) - 1);
}

Structure Structure::on_levels(int bits) const {
  Structure held = *this;
  for (std::size_t w = inputs(); bits > 0 && w < wires.size(); ++w)
    held.genes[w] = std::rint(genes[w] / quantum(bits)) * quantum(bits);
  return held;
}

std::vector<double> Structure::point_at(const std::vector<double>& shares, double reach) const {
  std::vector<double> point(shares.size());
  for (int i = 0; i < std::ssize(shares); ++i) point[i] = genes[i] + reach * shares[i] * half_width(i);
  return point;
}

void Structure::append_unit(std::span<const double> pattern, const MemorySpec& chip, std::uint64_t key,
                            PointSet& points) const {
  const std::size_t first = points.values.size();
  append_network(pattern, points);
  if (!chip.has_mismatch()) return;
  for (const int wire : wires) {
    double& weight = points.values[first + wire];
    weight += std::hypot(chip.mismatch, chip.relative_mismatch * weight) *
              Random(key, Stream::mismatch, 0).normal(wire).first;
  }
}

void Structure::append_network(std::span<const double> pattern, PointSet& points) const {
  std::vector<double>& values = points.values;
  ++points.count;
  const std::size_t first = values.size();
  values.resize(first + activations.size() * activations.size());
  for (std::size_t w = 0; w < wires.size(); ++w)
    values[first + wires[w]] = w < pattern.size() ? pattern[w] : genes[w];
  values.insert(values.end(), genes.begin() + std::ssize(wires),
                genes.begin() + std::ssize(wires) + neurons());
}

std::vector<double> Structure::flattened() const {
  std::vector<double> values;
  for (const Activation kind : activations) values.push_back(static_cast<int>(kind));
  values.insert(values.end(), wires.begin(), wires.end());
  values.insert(values.end(), genes.begin(), genes.end());
  return values;
}

Structure Structure::unflattened(std::span<const double> values, const DesignSpace& space) {
  Structure structure;
  for (const double kind : values.first(space.neurons))
    structure.activations.push_back(static_cast<Activation>(kind));
  for (const double wire : values.subspan(space.neurons, space.wires))
    structure.wires.push_back(static_cast<int>(wire));
  structure.genes.assign(values.begin() + space.neurons + space.wires, values.end());
  return structure;
}

Structure random_structure(const DesignSpace& space, Engine& random) {
  Structure structure{std::vector(space.neurons, random_activation(space, random)),
                      std::vector<int>(space.neurons * space.neurons),
                      {}};
  if (random() % 4 == 0)
    structure.activations[pick(random, space.neurons)] = random_activation(space, random);
  std::vector<int>& wires = structure.wires;
  std::iota(wires.begin(), wires.end(), 0);
  for (std::size_t i = wires.size(); i > 1; --i) std::swap(wires[i - 1], wires[pick(random, i)]);
  wires.resize(space.wires);
  // A tent's slope is 2 where the others' is at most 1.
  for (const int wire : wires) {
    const double spread = structure.activations[wire / space.neurons] == Activation::tent ? 0.8 : 2.5;
    structure.genes.push_back(spread * normal(random) / std::sqrt(space.neurons));
  }
  for (int i = 0; i < space.neurons; ++i) structure.genes.push_back(uniform(random, -0.5, 0.5));
  structure.genes.resize(structure.genes.size() + space.inputs, std::log(0.08));
  return structure;
}

Structure mutated(Structure structure, const DesignSpace& space, Engine& random) {
  const std::size_t wire = pick(random, space.wires);
  const auto place = static_cast<int>(pick(random, space.neurons * space.neurons));
  const std::size_t choice = pick(random, 5);
  if (choice == 0) {
    structure.activations[pick(random, space.neurons)] = random_activation(space, random);
  } else if (choice <= 2 && !std::ranges::contains(structure.wires, place)) {
    structure.wires[wire] = place;
    structure.genes[wire] = 0.1 * normal(random);
  } else {
    const std::size_t input = pick(random, space.inputs);
    std::swap(structure.wires[wire], structure.wires[input]);
    std::swap(structure.genes[wire], structure.genes[input]);
  }
  structure.scale_box(0.5);
  structure.spacing.clear();
  return structure;
}

std::optional<Structure> structure_of(const Study& study, const DesignSpace& space) {
  const MemorySpec& memory = *study.memory;
  const NetworkSpec& network = study.network;
  const auto own_inputs = static_cast<int>(memory.low.size());
  if (network.size != space.neurons || own_inputs == 0 || own_inputs > space.inputs) return std::nullopt;
  Structure structure{network.activation, {}, {}};
  const auto add = [&](std::size_t wire, double weight) {
    structure.wires.push_back(static_cast<int>(wire));
    structure.genes.push_back(weight);
  };
  for (int i = 0; i < own_inputs; ++i) {
    const auto found = std::ranges::find(network.weights, Affine{0, {{memory.inputs[i], 1}}});
    if (found == network.weights.end()) return std::nullopt;
    add(found - network.weights.begin(), std::midpoint(memory.low[i], memory.high[i]));
  }
  for (const bool zeros : {false, true}) {
    for (std::size_t w = 0; w < network.weights.size() && std::ssize(structure.wires) < space.wires; ++w) {
      if (network.weights[w].is_constant() && network.weights[w].is(0) == zeros)
        add(w, network.weights[w].constant);
    }
  }
  for (const Affine& bias : network.bias) structure.genes.push_back(bias.constant);
  for (int i = 0; i < space.inputs; ++i)
    structure.genes.push_back(std::log(i < own_inputs ? (memory.high[i] - memory.low[i]) / 2 : 0.02));
  const auto allowed = [&](Activation kind) { return std::ranges::contains(space.activations, kind); };
  // What else the study has is dropped. That does no harm to a mere starting point.
  return std::ssize(structure.wires) == space.wires && std::ranges::all_of(structure.activations, allowed)
             ? std::optional(structure)
             : std::nullopt;
}

Study study_of(const Structure& exact, const Study& base) {
  const Structure structure = exact.on_levels(base.memory->bits);
  Study study = blank_study(structure.activations, base);
  MemorySpec& memory = *study.memory;
  const int inputs = structure.inputs();
  for (int w = inputs; w < std::ssize(structure.wires); ++w)
    study.network.weights[structure.wires[w]].constant = rounded(structure.genes[w]);
  for (int i = 0; i < structure.neurons(); ++i)
    study.network.bias[i].constant = rounded(structure.genes[structure.wires.size() + i]);
  memory.low = structure.corner(-1);
  memory.high = structure.corner(1);
  for (int i = 0; i < inputs; ++i) {
    const std::string name =
        std::ssize(base.memory->inputs) == inputs ? base.memory->inputs[i] : text("p{}", i);
    memory.inputs.push_back(name);
    memory.low[i] = rounded(memory.low[i]);
    memory.high[i] = std::max(rounded(memory.high[i]), memory.low[i] + 1e-4);
    study.network.weights[structure.wires[i]].terms[name] = 1;
    study.parameters[name] = rounded(structure.genes[i]);
    const auto count =
        static_cast<std::int64_t>(std::min(1024.0, std::round(std::pow(65536.0, 1.0 / inputs))));
    study.axes.push_back({name, count, memory.low[i], memory.high[i], {}});
  }
  return study;
}

Study open_study(const std::vector<Activation>& activations, const Study& base) {
  Study study = blank_study(activations, base);
  Names& names = study.memory->inputs;
  for (Affines* numbers : {&study.network.weights, &study.network.bias}) {
    for (Affine& number : *numbers) number.terms[names.emplace_back(text("v{:03}", names.size()))] = 1;
  }
  // A bank needs a box, but nothing here looks at it.
  study.memory->low.assign(names.size(), -1);
  study.memory->high.assign(names.size(), 1);
  return study;
}

}  // namespace weightscape
