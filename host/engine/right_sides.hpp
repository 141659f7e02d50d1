#pragma once

#include "host/compiler/dual.hpp"
#include "host/engine/coefficients.hpp"

namespace weightscape {

// The values of the input in one step: a channel's for equations, and V u for each neuron of a network.
int input_width(const Study& study);

// What the right sides take from outside the system.
struct Outside {
  std::function<Value(int)> input;
  Value time;

  // From Buffer::input, as a map's step has them.
  static Outside of_map(const Study& study);
};

// Records a study's next state, or a flow's derivative, for the compiler. Variables are in the kernels'
// order.
class RightSides {
 public:
  // `order` is the study's number for each of the kernels' variables. A network's coefficients must already
  // be there, in the order of Slots. Those that are used here are added.
  RightSides(const Study& study, const std::vector<int>& order, Coefficients& coefficients);

  // What follows is recorded in this precision.
  void set_precision(bool single) { single_ = single; }
  [[nodiscard]] bool is_single() const { return single_; }

  // What stands for function(argument), for each function of one argument that bends and is defined
  // everywhere.
  using Bend = std::function<Dual(const Dual& argument, const std::function<Value(Value)>& function)>;

  Duals operator()(const Duals& x, const Outside& outside, Bend bend = {});
  Value coupling(int drive) { return number(couplings_[drive]); }
  // Of a variable that is an angle.
  std::optional<Value> modulus(int variable);
  // a - b, by the shorter way round if the variable is an angle.
  Value difference(int variable, Value a, Value b);

  [[nodiscard]] const Study& study() const { return study_; }
  [[nodiscard]] int position_of(int studys_variable) const;
  // Of the numbers that have been loaded, in their order.
  [[nodiscard]] const std::vector<std::int32_t>& slots() const { return slots_; }
  // See JacobianTraits.
  [[nodiscard]] bool is_flat() const { return is_flat_; }
  // Whether the Jacobian jumps anywhere.
  [[nodiscard]] bool has_kinks() const { return has_kinks_; }

 private:
  void classify(const Node& node);
  [[nodiscard]] Dual apply(const Node& node, const Dual& a, const Dual& b, const Dual& c) const;
  Value loaded(int slot);
  Value number(int slot);
  Duals values_of(const std::shared_ptr<const Formula>& formula, std::span<const int> roots,
                  const Duals& variables, const Outside& outside);
  Duals by_equations(const Duals& x, const Outside& outside);
  Dual activated(int i, const Dual& u);
  Duals by_weights(const Duals& x, const Outside& outside);
  [[nodiscard]] Node named_activation(int i) const;

  const Study& study_;
  const std::vector<int>& order_;
  Coefficients& coefficients_;
  std::vector<std::int32_t> slots_;
  std::map<int, int> indices_;                   // among those, by slot
  std::vector<int> couplings_, time_constants_;  // their slots
  Bend bend_;
  int input_scale_ = -1;
  bool single_ = false, is_flat_ = false, has_kinks_ = false;
};

}  // namespace weightscape
