#include "host/bank/filter.hpp"

#include "host/flow/routines.hpp"
#include "host/flow/sampled.hpp"

namespace weightscape {
namespace {

// In standard deviations, squared. 3 would be exact for a parabola, but kinks do better with less.
constexpr double h_squared = 2;
constexpr double outlier_squared = 30;

using Gradient = decltype(Dual::gradient);

// Random variables that are taken to be jointly Gaussian: the state, and then the result of each bend.
// Gradients are by these.
class Uncertainty {
 public:
  explicit Uncertainty(const FilterState& state) : state_(state) {}

  [[nodiscard]] Duals state() const {
    Duals x;
    for (int i = 0; i < state_.n; ++i) x.push_back({variable(i), {{i, Value(1.0)}}});
    return x;
  }

  // NOLINTNEXTLINE(misc-no-recursion): each call goes to earlier variables.
  Value covariance(const Gradient& a, const Gradient& b) {
    return weighted_sum(a, [&](int i) { return weighted_sum(b, [&](int j) { return between(i, j); }); });
  }

  // With f at the mean and h deviations to either side, and c = f(+) + f(-) - 2 f(0), the mean is
  // f(0) + c / 2h^2, and the variance that the chord leaves out is (h^2 - 1) c^2 / 4h^4.
  Dual bend(const Dual& argument, const std::function<Value(Value)>& function) {
    const Value spread = covariance(argument.gradient, argument.gradient);
    const Value reach = square_root(mul_add(magnitude(spread), Value(h_squared), Value(1e-30)));
    const Value per_chord = Value(0.5) / reach;
    const Value centre = function(argument.value);
    const Value above = function(argument.value + reach);
    const Value below = function(argument.value - reach);
    const Value rise = above - below;
    const Value curve = mul_add(centre, Value(-2.0), above + below);
    const Value squares = mul_add(curve * Value(1 - 1 / h_squared), curve, rise * rise);
    bends_.push_back({argument.gradient, rise * per_chord, squares * Value(1 / (4 * h_squared))});
    return {mul_add(curve, Value(1 / (2 * h_squared)), centre),
            {{state_.n + static_cast<int>(bends_.size()) - 1, Value(1.0)}}};
  }

 private:
  struct Bent {
    Gradient argument;
    Value slope, variance;
  };

  static Value weighted_sum(const Gradient& weights, const std::function<Value(int)>& term) {
    std::optional<Value> sum;
    for (const auto& [i, weight] : weights) sum = sum ? mul_add(weight, term(i), *sum) : weight * term(i);
    return sum.value_or(Value(0.0));
  }

  Value between(int i, int j) {
    if (i < j) std::swap(i, j);
    if (i < state_.n) return variable(state_.covariance(i, j));
    const Bent& later = bends_[i - state_.n];
    if (i == j) return later.variance;
    if (const auto known = known_.find({i, j}); known != known_.end()) return known->second;
    return known_[{i, j}] = later.slope * weighted_sum(later.argument, [&](int k) { return between(k, j); });
  }

  FilterState state_;
  std::vector<Bent> bends_;
  std::map<std::pair<int, int>, Value> known_;
};

// ln of this is the term. It is held below the largest number, and a NaN stays one.
Value unlikelihood(bool single, Value squared_deviations, Value variance_ratio) {
  const Value base = mul_add(squared_deviations, Value(1 / 8.0), Value(1.0));
  const Value cube = base * base * base;
  return min(Value(two_to(single ? 120 : 1000)), cube * cube * (cube * variance_ratio));
}

void store_corrected(RightSides& sides, Uncertainty& uncertainty, const Duals& predicted) {
  const FilterState state{static_cast<int>(predicted.size())};
  const auto prior = [&](int i, int j) {
    return uncertainty.covariance(predicted[i].gradient, predicted[j].gradient);
  };
  const Value noise = variable(state.noise());
  const Value innovation = sides.difference(0, variable(state.sample()), predicted[0].value);
  const Value squared = innovation * innovation;
  const Value variance = magnitude(prior(0, 0)) + noise;
  const Value inverse = Value(1.0) / variance;
  const Value doubt = select(variance * Value(outlier_squared) < squared, squared, Value(0.0));
  for (int i = 0; i < state.n; ++i) {
    const Value gain = prior(i, 0) * inverse;
    mul_add(gain, innovation, predicted[i].value).store(Buffer::state, i);
    for (int j = 0; j <= i; ++j) {
      const Value posterior = j == 0 ? gain * noise : mul_add(-gain, prior(j, 0), prior(i, j));
      (i == j ? posterior + doubt : posterior).store(Buffer::state, state.covariance(i, j));
    }
  }
  in_precision(sides.is_single(), unlikelihood(sides.is_single(), squared * inverse, variance / noise),
               [](auto lane) { return logarithm(lane); })
      .store(Buffer::state, state.sample());
}

void write_step(RoutineWriter& writer, RightSides& sides, bool filters) {
  const Study& study = sides.study();
  Uncertainty uncertainty({study.network.size});
  const auto store = [&](const Duals& next) {
    if (filters) return store_corrected(sides, uncertainty, next);
    for (int i = 0; const Dual& one : next) one.value.store(Buffer::state, i++);
  };
  const auto start = [&] {
    Duals x = uncertainty.state();
    for (Dual& one : x) one.gradient.resize(filters ? 1 : 0);
    return x;
  };
  // A percent is precise enough for the Jacobian.
  if (study.network.is_flow())
    return write_sample(writer, sides, filters ? study.network.size : 0, 100, start, store);
  writer.once([&] {
    const RightSides::Bend bend = std::bind_front(&Uncertainty::bend, &uncertainty);
    store(sides(start(), Outside::of_map(study), filters ? bend : nullptr));
  });
}

}  // namespace

Derived filtering_system(const Study& study) {
  const FilterState state{study.network.size};
  return {std::vector(state.count() - state.n, -1), study.network.is_flow() ? sampled_inputs(study) : 0,
          [](RightSides& sides, bool with_single) {
            const auto step = [&](bool filters) {
              return [&sides, filters](bool single, RoutineWriter& writer) {
                sides.set_precision(single);
                write_step(writer, sides, filters);
              };
            };
            return std::make_shared<const CompiledStep>(with_single, step(false), step(true));
          }};
}

}  // namespace weightscape
