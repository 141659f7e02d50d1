#include "host/study/study.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "host/error.hpp"
#include "host/spelling.hpp"

namespace weightscape {

// The same numbers as numpy.linspace, or as numpy.geomspace but for rounding.
double Axis::value(std::int64_t index) const {
  if (!values.empty()) return values[index];
  if (index == 0 || index == count - 1) return index == 0 ? from : to;
  const auto spaced = [&](double first, double last) {
    return static_cast<double>(index) * ((last - first) / static_cast<double>(count - 1)) + first;
  };
  return is_log ? std::pow(10, spaced(std::log10(from), std::log10(to))) : spaced(from, to);
}

double Axis::at_share(double share) const {
  if (!values.empty()) return values[static_cast<std::size_t>(share * static_cast<double>(count))];
  return is_log ? std::pow(10, std::lerp(std::log10(from), std::log10(to), share))
                : std::lerp(from, to, share);
}

std::int64_t Axis::nearest(double wanted) const {
  if (!values.empty()) {
    const auto distance = [&](double value) { return std::abs(value - wanted); };
    return std::ranges::min_element(values, {}, distance) - values.begin();
  }
  if (from == to) return 0;
  const double inside = std::clamp(wanted, std::min(from, to), std::max(from, to));
  const double share = is_log ? std::log(inside / from) / std::log(to / from) : (inside - from) / (to - from);
  return std::llround(share * static_cast<double>(count - 1));
}

const std::string& Study::place(const std::string& key) const {
  const auto found = places.find(key);
  return found == places.end() ? origin : found->second;
}

const Axis* Study::axis(std::string_view name) const {
  const auto found = std::ranges::find(axes, name, &Axis::name);
  return found == axes.end() ? nullptr : &*found;
}

Names Study::used_parameters() const {
  std::set<std::string> names;
  const auto collect = [&](const Affine& number) {
    std::ranges::copy(number.parameters(), std::inserter(names, names.end()));
  };
  for (const Affines* numbers :
       {&network.weights, &network.linear, &network.bias, &network.gain, &network.amplitude, &network.start,
        &network.time_constant, &network.coupling}) {
    std::ranges::for_each(*numbers, collect);
  }
  collect(network.weight_scale);
  for (const auto& activation : network.formulas) {
    if (activation) std::ranges::copy(activation->formula.parameters(), std::inserter(names, names.end()));
  }
  if (network.equations) {
    for (const int index : network.equations->used(Op::parameter))
      names.insert(network.equations->formula.parameters()[index]);
  }
  if (input) collect(input->scale);
  if (ensemble) collect(ensemble->spread);
  return {names.begin(), names.end()};
}

void Study::pin(const std::string& name, double value) {
  parameters[name] = value;
  if (run.continuation == name) run.continuation.clear();
  std::erase_if(axes, [pinned = name](const Axis& axis) { return axis.name == pinned; });
}

double Study::fixed_value(const std::string& name) const {
  const auto found = parameters.find(name);
  if (found == parameters.end()) {
    refuse("{}: parameter '{}' needs one value here. Give it in [parameters], or with {}.",
           place("parameters." + name), name, spelt::entry("set", "parameters." + name, "VALUE"));
  }
  return found->second;
}

bool is_drawn(const Study& study, int place) {
  return study.ensemble && (!study.ensemble->wired_only || !study.network.weights[place].is(0));
}

MemorySpec MemorySpec::widened(std::size_t columns) const {
  MemorySpec wide = *this;
  if (columns <= inputs.size()) return wide;
  wide.inputs = {};
  wide.low = wide.high = {};
  for (std::size_t column = 0; column < columns; ++column) {
    const std::size_t input = column % inputs.size();
    wide.inputs.push_back(text("{}.{}", inputs[input], column / inputs.size()));
    wide.low.push_back(low[input]);
    wide.high.push_back(high[input]);
  }
  return wide;
}

std::vector<Axis> parameter_axes(const Study& study) {
  std::vector<Axis> axes = study.axes;
  std::erase_if(axes, [](const Axis& axis) { return axis.sweeps_memory(); });
  return axes;
}

}  // namespace weightscape
