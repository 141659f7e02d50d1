#include "host/engine/family.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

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

PointSet PointSet::select(std::span<const std::int64_t> rows) const {
  return {std::ssize(rows), select_rows(values, count, rows), select_rows(starts, count, rows),
          select_rows(samples, count, rows)};
}

Family::Family(const Study& study, Names varying)
    : parameters_(std::move(varying)), order_(study.network.size) {
  const NetworkSpec& network = study.network;
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_partition(order_,
                                [&](int neuron) { return std::ranges::count(network.drive, neuron) > 0; });
  shape_.kernels = &compiled<systems::Network>();
  shape_.size = network.size;
  shape_.drive = static_cast<int>(network.drive.size());
  shape_.parameters = static_cast<int>(parameters_.size());
  shape_.single = study.run.single;
  shape_.network.activity = network.activity;
  shape_.seed = study.run.seed;
  fill_slots(study);
  classify(network);
}

Family::Family(const SystemSpec& system, const RunSpec& run)
    : parameters_(system.parameters), order_(system.start.size()), state_bound_(HUGE_VAL) {
  std::iota(order_.begin(), order_.end(), 0);
  shape_.kernels = &system.kernels;
  shape_.size = static_cast<int>(order_.size());
  shape_.drive = system.drive;
  shape_.parameters = shape_.start_slot = static_cast<int>(parameters_.size());
  shape_.single = run.single;
  shape_.hint = no_hint;
  constant_.resize(parameters_.size());
  constant_.insert(constant_.end(), system.start.begin(), system.start.end());
  for (int slot = 0; slot < shape_.parameters; ++slot) terms_.push_back({slot, 1});
  for (int slot = 0; slot <= std::ssize(constant_); ++slot)
    first_term_.push_back(std::min(slot, shape_.parameters));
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
  add(study.ensemble ? study.ensemble->spread : Affine{});
  first_term_.push_back(static_cast<int>(terms_.size()));
  for (int slot = 0; study.ensemble && slot < n * n; ++slot) {
    const int place = order_[slot / n] * n + order_[slot % n];
    draws_.push_back(is_drawn(study, place) ? place : -1);
  }
  assert(std::ssize(constant_) == Slots{n}.count());
  shape_.start_slot = Slots{n}.start(0);
  shape_.drawn_slots = static_cast<int>(draws_.size());
  shape_.spread_slot = Slots{n}.spread();
}

void Family::classify(const NetworkSpec& network) {
  using enum Activation;
  const int n = size();
  shape_.network.linear = !all_are(network.linear, 0);
  shape_.network.scaled = !all_are(network.gain, 1) || !all_are(network.amplitude, 1);
  shape_.jacobian.piecewise = true;
  state_bound_ = shape_.network.linear || shape_.network.activity ? HUGE_VAL : 0;
  for (const int i : order_) {
    const Activation kind = network.activation[i];
    if (activations_.size() < wide_size)
      shape_.network.first_activations |= static_cast<unsigned>(kind) << (4 * activations_.size());
    activations_.push_back(kind);
    shape_.network.mixed = shape_.network.mixed || kind != activations_[0];
    shape_.jacobian.piecewise =
        shape_.jacobian.piecewise && is_one_of(kind, {tent, clip, identity, abs, relu});
    shape_.jacobian.flat = shape_.jacobian.flat || is_one_of(kind, {tent, clip, relu});
    const bool confined =
        is_one_of(kind, {tent, tanh, logistic, clip, sin, gauss}) && network.amplitude[i].terms.empty();
    state_bound_ = std::max(state_bound_, confined ? std::abs(network.amplitude[i].constant) : HUGE_VAL);

    const bool factors_out = std::ranges::all_of(
        order_, [&](int j) { return network.linear[network.activity ? j * n + i : i * n + j].is(0); });
    factors_out_.push_back(factors_out ? 1 : 0);
  }
  const NetworkForm& form = shape_.network;
  shape_.jacobian.constant_factor = !form.linear;
  const bool plain = !form.activity && !form.linear && !form.scaled && !form.mixed;
  shape_.hint = plain ? static_cast<int>(activations_[0]) : no_hint;
}

void Family::restore_order(std::span<double> states) const {
  if (std::ranges::is_sorted(order_)) return;
  std::vector<double> state(size());
  for (std::size_t first = 0; first < states.size(); first += state.size()) {
    std::ranges::copy(states.subspan(first, state.size()), state.begin());
    for (int i = 0; i < size(); ++i) states[first + order_[i]] = state[i];
  }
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
  return n * n * (shape_.network.linear ? 2 : 1) + n * (shape_.jacobian.piecewise ? 8 : 30);
}

template <class Place>
Model Family::with_arrays(const Place& place) const {
  Model model = shape_;
  model.network.activations = place(activations_);
  model.network.factors_out = place(factors_out_);
  model.constant = place(constant_);
  model.first_term = place(first_term_);
  model.terms = place(terms_);
  model.draws = draws_.empty() ? nullptr : place(draws_);
  return model;
}

Model Family::on_host() const {
  return with_arrays([](const auto& values) { return values.data(); });
}

Model Family::upload(Workspace& workspace) const {
  return with_arrays([&](const auto& values) { return workspace.put(values); });
}

Points Family::upload(const PointSet& points, Range rows, Workspace& workspace) const {
  assert(std::ssize(points.values) == points.count * shape_.parameters && rows.end() <= points.count);
  assert(points.starts.empty() || std::ssize(points.starts) == points.count * size());
  Points uploaded{workspace.put(points.row(rows.first).data(), rows.count * shape_.parameters), rows.count};
  if (!points.samples.empty()) uploaded.samples = workspace.put(&points.samples[rows.first], rows.count);
  if (points.starts.empty()) return uploaded;
  std::vector<double> starts;
  for (std::int64_t row = rows.first; row < rows.end(); ++row) {
    for (const int neuron : order_) starts.push_back(points.starts[row * size() + neuron]);
  }
  uploaded.starts = workspace.put_copy(starts.data(), std::ssize(starts));
  return uploaded;
}

bool is_drawn(const Study& study, int place) {
  return study.ensemble && (!study.ensemble->wired_only || !study.network.weights[place].is(0));
}

Affines start_of(const Study& study) {
  Affines start = study.network.start;
  for (int i = static_cast<int>(start.size()); i < study.network.size; ++i)
    start.push_back({Random(study.run.seed, Stream::start, i).uniform(0).first - 0.5, {}});
  return start;
}

}  // namespace weightscape
