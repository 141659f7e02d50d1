#include "host/bank/levels.hpp"

namespace weightscape {
namespace {

// For its numbers alone, which a flow has in common with the map of the same weights.
Family weights_of(Study study) {
  study.network.time = Time::discrete;
  return {study, study.memory->inputs};
}

double quantum_of(const Family& family, const MemorySpec& memory) {
  return family.largest_weight(memory.low, memory.high) / (std::ldexp(1, memory.bits - 1) - 1);
}

// 0 if an input changes it.
double fixed_scale(const Family& family) {
  const int slot = Slots{family.size()}.weight_scale();
  return family.coefficients().is_constant(slot) ? family.coefficients().constant[slot] : 0;
}

}  // namespace

double weight_quantum(const Study& study) {
  return study.memory->bits == 0 ? 0 : quantum_of(weights_of(study), *study.memory);
}

Study with_fixed_weights_rounded(Study study, double quantum) {
  if (quantum == 0) return study;
  const Family family = weights_of(study);
  const double scale = fixed_scale(family);
  const int n = family.size();
  for (int slot = 0; scale != 0 && slot < n * n; ++slot) {
    if (!family.coefficients().is_constant(slot)) continue;
    const double level = std::rint(family.coefficients().constant[slot] * scale / quantum);
    study.network.weights[family.original(slot / n) * n + family.original(slot % n)] = {
        level * quantum / scale, {}};
  }
  return study;
}

std::vector<Levels> input_levels(const Study& study) {
  std::vector<Levels> levels(study.memory->inputs.size());
  if (study.memory->bits == 0) return levels;
  const Family family = weights_of(study);
  const Coefficients& coefficients = family.coefficients();
  const double quantum = quantum_of(family, *study.memory);
  const double scale = fixed_scale(family);
  for (int slot = family.size() * family.size(); scale != 0 && slot-- > 0;) {
    const std::span<const Term> terms = coefficients.terms_of(slot);
    if (terms.size() != 1 || terms[0].parameter >= std::ssize(levels) || terms[0].coefficient == 0) continue;
    levels[terms[0].parameter] = {-coefficients.constant[slot] / terms[0].coefficient,
                                  std::abs(quantum / scale / terms[0].coefficient)};
  }
  return levels;
}

}  // namespace weightscape
