#include "host/engine/right_sides.hpp"

#include <algorithm>

#include "host/formula/functions.hpp"
#include "kernels/system/network/equation.hpp"

namespace weightscape {

int input_width(const Study& study) {
  return !study.input ? 0 : study.network.equations ? study.input->channels : study.network.size;
}

Outside Outside::of_map(const Study& study) {
  return {[](int i) { return Value::load(Buffer::input, i); },
          Value::load(Buffer::input, input_width(study))};
}

RightSides::RightSides(const Study& study, const std::vector<int>& order, Coefficients& coefficients)
    : study_(study), order_(order), coefficients_(coefficients) {
  const NetworkSpec& network = study.network;
  if (network.equations && study.input) input_scale_ = coefficients.add(study, study.input->scale);
  for (const Affine& strength : network.coupling) couplings_.push_back(coefficients.add(study, strength));
  for (std::size_t i = 0; i < network.time_constant.size(); ++i)
    time_constants_.push_back(coefficients.add(study, network.time_constant[order[i]]));
  const auto classify_all = [&](const Formula& formula) {
    for (const Node& node : formula.nodes()) classify(node);
  };
  if (network.equations) classify_all(network.equations->formula);
  for (int i = 0; !network.equations && i < network.size; ++i) classify(named_activation(i));
  for (const auto& own : network.formulas) {
    if (own) classify_all(own->formula);
  }
}

void RightSides::classify(const Node& node) {
  using enum Activation;
  if (node.varies != Varies::by_step) return;
  const auto is = [&](Activation kind) {
    return node.op == Op::activation && node.index == static_cast<int>(kind);
  };
  is_flat_ =
      is_flat_ || is(tent) || is(clip) || is(relu) ||
      std::ranges::contains(std::array{Op::choose, Op::less, Op::less_equal, Op::sign, Op::floor}, node.op);
  has_kinks_ = has_kinks_ || is_flat_ || is(abs) || node.op == Op::mod;
}

Node RightSides::named_activation(int i) const {
  return {.op = Op::activation,
          .index = static_cast<int>(study_.network.activation[order_[i]]),
          .varies = Varies::by_step};
}

int RightSides::position_of(int studys_variable) const {
  return static_cast<int>(std::ranges::find(order_, studys_variable) - order_.begin());
}

Duals RightSides::operator()(const Duals& x, const Outside& outside, Bend bend) {
  bend_ = std::move(bend);
  if (study_.network.equations) return by_equations(x, outside);
  Duals all = by_weights(x, outside);
  for (std::size_t i = 0; i < time_constants_.size(); ++i) {
    if (const Value constant = number(time_constants_[i]); !constant.is(1))
      all[i] = operate(single_, {.op = Op::multiply}, {Value(1.0) / constant}, all[i]);
  }
  return all;
}

std::optional<Value> RightSides::modulus(int variable) {
  const std::shared_ptr<const Equations>& equations = study_.network.equations;
  const int node = equations ? equations->modulus[order_[variable]] : -1;
  if (node < 0) return std::nullopt;
  return number(coefficients_.add(study_, {equations, &equations->formula}, node));
}

Value RightSides::difference(int variable, Value a, Value b) {
  const std::optional<Value> turn = modulus(variable);
  if (!turn) return a - b;
  const Dual turns = operate(single_, {.op = Op::floor}, {(a - b) / *turn + Value(0.5)});
  return mul_add(-turns.value, *turn, a - b);
}

Dual RightSides::apply(const Node& node, const Dual& a, const Dual& b, const Dual& c) const {
  const bool bends = (node.op == Op::activation && node.index != static_cast<int>(Activation::identity)) ||
                     node.op == Op::cos || (node.op == Op::whole_power && node.index > 1);
  if (bend_ && bends && !a.gradient.empty())
    return bend_(a, [&](Value u) { return operate(single_, node, {u}).value; });
  // An integrator's error dwarfs that of a shorter tanh, unless it is asked to be very accurate.
  const bool is_tanh = node.op == Op::activation && node.index == static_cast<int>(Activation::tanh);
  if (!is_tanh || !study_.run.flow || study_.run.flow->accuracy < 1e-5)
    return operate(single_, node, a, b, c);
  const Value value = functions::rough_tanh(a.value);
  return {value, add_multiple({Value(0.0)}, mul_add(-value, value, Value(1.0)), a).gradient};
}

Value RightSides::loaded(int slot) {
  const auto [place, is_new] = indices_.try_emplace(slot, slots_.size());
  if (is_new) slots_.push_back(slot);
  return Value::load(Buffer::numbers, place->second);
}

Value RightSides::number(int slot) {
  return coefficients_.is_constant(slot) ? Value(coefficients_.constant[slot]) : loaded(slot);
}

// `variables` are in the formula's order.
Duals RightSides::values_of(const std::shared_ptr<const Formula>& formula, std::span<const int> roots,
                            const Duals& variables, const Outside& outside) {
  return evaluate(
      *formula, roots,
      [&](int place) -> Dual {
        const Node& node = (*formula)[place];
        if (node.op == Op::variable) return variables[node.index];
        if (node.op == Op::channel) return {number(input_scale_) * outside.input(node.index)};
        if (node.op == Op::time) return {outside.time};
        return {loaded(coefficients_.add(study_, formula, place))};
      },
      std::bind_front(&RightSides::apply, this));
}

Duals RightSides::by_equations(const Duals& x, const Outside& outside) {
  const std::shared_ptr<const Equations>& equations = study_.network.equations;
  Duals variables(x.size());
  std::vector<int> roots;
  for (std::size_t i = 0; i < x.size(); ++i) {
    variables[order_[i]] = x[i];
    roots.push_back(equations->next[order_[i]]);
  }
  return values_of({equations, &equations->formula}, roots, variables, outside);
}

Dual RightSides::activated(int i, const Dual& u) {
  const Slots slots{study_.network.size};
  const auto times = [&](int slot, const Dual& factor) {
    return operate(single_, {.op = Op::multiply}, {number(slot)}, factor);
  };
  const Dual argument = times(slots.gain(i), u);
  if (const auto own = study_.network.formulas.empty() ? nullptr : study_.network.formulas[order_[i]])
    return times(slots.amplitude(i),
                 values_of({own, &own->formula}, std::array{own->root}, {argument}, {})[0]);
  return times(slots.amplitude(i), apply(named_activation(i), argument, {}, {}));
}

Duals RightSides::by_weights(const Duals& x, const Outside& outside) {
  const NetworkSpec& network = study_.network;
  const int n = network.size;
  const Slots slots{n};
  const auto each = [&](const auto& of_neuron) {
    Duals all;
    for (int i = 0; i < n; ++i) all.push_back(of_neuron(i));
    return all;
  };
  const auto weigh = [&](const Duals& v) {
    return each([&](int i) {
      Dual sum{number(slots.bias(i))};
      if (study_.input) sum.value = mul_add(number(slots.input_scale()), outside.input(i), sum.value);
      for (int j = 0; j < n; ++j) {
        // A weight is always loaded, since a kernel scales it, and may draw it or give it an error.
        const int place = order_[i] * n + order_[j];
        if (!network.weights[place].is(0) || is_drawn(study_, place))
          sum = add_multiple(sum, loaded(slots.weight(i, j)), v[j]);
      }
      return sum;
    });
  };
  const auto add_linear = [&](const Duals& v) {
    return each([&](int i) {
      Dual sum = v[i];
      for (int j = 0; j < n; ++j) {
        if (!network.linear[order_[i] * n + order_[j]].is(0))
          sum = add_multiple(sum, number(slots.linear(i, j)), x[j]);
      }
      return sum;
    });
  };
  return network_step(
      network.activity, x, weigh,
      [&](const Duals& u) { return each([&](int i) { return activated(i, u[i]); }); }, add_linear);
}

}  // namespace weightscape
