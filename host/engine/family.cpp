#include "host/engine/family.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/engine/structure.hpp"
#include "host/error.hpp"
#include "kernels/random.hpp"

namespace weightscape {
namespace {

bool is_one_of(Activation kind, std::initializer_list<Activation> kinds) {
  return std::ranges::find(kinds, kind) != kinds.end();
}

bool all_are(const Affines& numbers, double value) {
  return std::ranges::all_of(numbers, [&](const Affine& number) { return number.is(value); });
}

}  // namespace

Family::Family(const Study& study, Names varying)
    : parameters_(std::move(varying)), order_(study.network.size) {
  const NetworkSpec& network = study.network;
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_partition(order_,
                                [&](int neuron) { return std::ranges::count(network.drive, neuron) > 0; });
  shape_.size = network.size;
  shape_.drive = static_cast<int>(network.drive.size());
  shape_.parameters = static_cast<int>(parameters_.size());
  shape_.single = study.run.single;
  shape_.activity = network.activity;
  fill_slots(study);
  classify(network);
}

void Family::fill_slots(const Study& study) {
  const NetworkSpec& network = study.network;
  const int n = size();
  std::map<std::string, int> positions;
  for (const std::string& name : parameters_) positions.emplace(name, positions.size());
  // In the order of Slots.
  const auto add = [&](const Affine& number) {
    first_term_.push_back(static_cast<int>(terms_.size()));
    double constant = number.constant;
    for (const auto& [name, coefficient] : number.terms) {
      if (const auto position = positions.find(name); position != positions.end()) {
        terms_.push_back({position->second, coefficient});
      } else {
        constant += coefficient * study.fixed_value(name);
      }
    }
    constant_.push_back(constant);
  };
  for (const Affines* matrix : {&network.weights, &network.linear}) {
    for (const int i : order_) {
      for (const int j : order_) add((*matrix)[i * n + j]);
    }
  }
  for (const Affines* vector : {&network.bias, &network.gain, &network.amplitude}) {
    for (const int i : order_) add((*vector)[i]);
  }
  const Affines start = start_of(study);
  for (const int i : order_) add(start[i]);
  add(network.weight_scale);
  add(study.input ? study.input->scale : Affine{});
  first_term_.push_back(static_cast<int>(terms_.size()));
}

void Family::classify(const NetworkSpec& network) {
  using enum Activation;
  const int n = size();
  shape_.linear = !all_are(network.linear, 0);
  shape_.scaled = !all_are(network.gain, 1) || !all_are(network.amplitude, 1);
  shape_.piecewise = true;
  state_bound_ = shape_.linear || shape_.activity ? HUGE_VAL : 0;
  for (const int i : order_) {
    const Activation kind = network.activation[i];
    if (activations_.size() < stretched_size)
      shape_.first_activations |= static_cast<unsigned>(kind) << (4 * activations_.size());
    activations_.push_back(kind);
    shape_.mixed = shape_.mixed || kind != activations_[0];
    shape_.piecewise = shape_.piecewise && is_one_of(kind, {tent, clip, identity, abs, relu});
    shape_.flat = shape_.flat || is_one_of(kind, {tent, clip, relu});
    const bool confined =
        is_one_of(kind, {tent, tanh, logistic, clip, sin, gauss}) && network.amplitude[i].terms.empty();
    state_bound_ = std::max(state_bound_, confined ? std::abs(network.amplitude[i].constant) : HUGE_VAL);

    bool bare = true;
    std::vector<bool>& pattern = jacobian_pattern_.emplace_back();
    for (const int j : order_) {
      const int sloped = network.activity ? j : i;
      const bool through_weight = !network.weights[i * n + j].is(0) && !network.weight_scale.is(0) &&
                                  !network.gain[sloped].is(0) && !network.amplitude[sloped].is(0);
      pattern.push_back(through_weight || !network.linear[i * n + j].is(0));
      bare = bare && network.linear[network.activity ? j * n + i : i * n + j].is(0);
    }
    bare_.push_back(bare ? 1 : 0);
  }
}

void Family::restore_order(std::span<double> states) const {
  if (std::ranges::is_sorted(order_)) return;
  std::vector<double> state(size());
  for (std::size_t first = 0; first < states.size(); first += state.size()) {
    std::ranges::copy(states.subspan(first, state.size()), state.begin());
    for (int i = 0; i < size(); ++i) states[first + order_[i]] = state[i];
  }
}

int Family::rank(int first_neuron) const {
  std::vector<std::vector<bool>> block;
  for (int i = first_neuron; i < size(); ++i)
    block.emplace_back(jacobian_pattern_[i].begin() + first_neuron, jacobian_pattern_[i].end());
  return structural_rank(block);
}

int Family::hint() const {
  const bool plain = !shape_.activity && !shape_.linear && !shape_.scaled && !shape_.mixed;
  return plain ? static_cast<int>(activations_[0]) : no_hint;
}

double Family::largest_weight(const std::vector<double>& low, const std::vector<double>& high) const {
  const auto largest = [&](int slot) {
    double centre = constant_[slot];
    double reach = 0;
    for (const Term& term :
         std::span(terms_).subspan(first_term_[slot], first_term_[slot + 1] - first_term_[slot])) {
      centre += term.coefficient * (low[term.parameter] + high[term.parameter]) / 2;
      reach += std::abs(term.coefficient) * (high[term.parameter] - low[term.parameter]) / 2;
    }
    return std::abs(centre) + reach;
  };
  double result = 0;
  for (int slot = 0; slot < size() * size(); ++slot) result = std::max(result, largest(slot));
  return result * largest(Slots{size()}.weight_scale());
}

double Family::step_cost() const {
  const double n = size();
  return n * n * (shape_.linear ? 2 : 1) + n * (shape_.piecewise ? 8 : 30);
}

Model Family::upload(Workspace& workspace) const {
  Model model = shape_;
  model.activations = workspace.put(activations_);
  model.bare = workspace.put(bare_);
  model.constant = workspace.put(constant_);
  model.first_term = workspace.put(first_term_);
  model.terms = workspace.put(terms_);
  return model;
}

Affines start_of(const Study& study) {
  Affines start = study.network.start;
  for (int i = static_cast<int>(start.size()); i < study.network.size; ++i)
    start.push_back({Random(study.run.seed, Stream::start, i).uniform(0).first - 0.5, {}});
  return start;
}

}  // namespace weightscape
