#include "host/engine/recorded_step.hpp"

#include <algorithm>

#include "kernels/system/network/equation.hpp"

namespace weightscape {
namespace {

using Duals = std::vector<Dual>;

bool has_flat_piece(const Node& node) {
  using enum Activation;
  const auto kind = static_cast<Activation>(node.index);
  if (node.varies != Varies::by_step) return false;
  if (node.op == Op::activation) return kind == tent || kind == clip || kind == relu;
  return node.op == Op::choose || node.op == Op::less || node.op == Op::less_equal || node.op == Op::sign ||
         node.op == Op::floor;
}

class Recorder {
 public:
  Recorder(const Study& study, const std::vector<int>& order, Coefficients& coefficients,
           RecordedStep& result)
      : study_(study), order_(order), coefficients_(coefficients), result_(result) {
    if (study.network.equations && study.input) input_scale_ = coefficients.add(study, study.input->scale);
  }

  Duals operator()(bool single, const Duals& x) {
    single_ = single;
    return study_.network.equations ? by_equations(x) : by_weights(x);
  }

 private:
  Value loaded(int slot) {
    const auto [place, is_new] = indices_.try_emplace(slot, result_.slots.size());
    if (is_new) result_.slots.push_back(slot);
    return Value::load(Buffer::numbers, place->second);
  }

  Value number(int slot) {
    return coefficients_.is_constant(slot) ? Value(coefficients_.constant[slot]) : loaded(slot);
  }

  // `variables` are in the formula's order.
  Duals values_of(const std::shared_ptr<const Formula>& formula, std::span<const int> roots,
                  const Duals& variables) {
    result_.flat = result_.flat || std::ranges::any_of(formula->nodes(), has_flat_piece);
    return evaluate(single_, *formula, roots, [&](int place) -> Dual {
      const Node& node = (*formula)[place];
      if (node.op == Op::variable) return variables[node.index];
      if (node.op == Op::channel) return {number(input_scale_) * Value::load(Buffer::input, node.index)};
      if (node.op == Op::time) return {Value::load(Buffer::input, study_.input ? study_.input->channels : 0)};
      return {loaded(coefficients_.add(study_, formula, place))};
    });
  }

  Duals by_equations(const Duals& x) {
    const std::shared_ptr<const Equations>& equations = study_.network.equations;
    Duals variables(x.size());
    std::vector<int> roots;
    for (std::size_t i = 0; i < x.size(); ++i) {
      variables[order_[i]] = x[i];
      roots.push_back(equations->next[order_[i]]);
    }
    return values_of({equations, &equations->formula}, roots, variables);
  }

  Dual activated(int i, const Dual& u) {
    const Slots slots{study_.network.size};
    const auto times = [&](int slot, const Dual& factor) {
      return operate(single_, {.op = Op::multiply}, {number(slot)}, factor);
    };
    const Dual argument = times(slots.gain(i), u);
    if (const auto& own = study_.network.formulas[order_[i]])
      return times(slots.amplitude(i), values_of({own, &own->formula}, std::array{own->root}, {argument})[0]);
    const Node named{.op = Op::activation,
                     .index = static_cast<int>(study_.network.activation[order_[i]]),
                     .varies = Varies::by_step};
    result_.flat = result_.flat || has_flat_piece(named);
    return times(slots.amplitude(i), operate(single_, named, argument));
  }

  Duals by_weights(const Duals& x) {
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
        if (study_.input)
          sum.value = mul_add(number(slots.input_scale()), Value::load(Buffer::input, i), sum.value);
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

  const Study& study_;
  const std::vector<int>& order_;
  Coefficients& coefficients_;
  RecordedStep& result_;
  std::map<int, int> indices_;  // among the step's numbers, by slot
  int input_scale_ = -1;
  bool single_ = false;
};

}  // namespace

RecordedStep record_step(const Study& study, const std::vector<int>& order, bool with_single,
                         Coefficients& coefficients) {
  RecordedStep result;
  Recorder recorder(study, order, coefficients, result);
  result.step = std::make_shared<const CompiledStep>(study.network.size, with_single, std::ref(recorder));
  return result;
}

}  // namespace weightscape
