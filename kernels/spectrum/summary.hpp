#pragma once

// What follows from one cell's exponents.

#include "kernels/lanes/elementary.hpp"
#include "kernels/spectrum/launch.hpp"

namespace weightscape::inline WS_TARGET {

// An exponent differs from zero only beyond this many standard errors.
inline constexpr double significant_errors = 3;

// The most that a zero exponent reads in a finite run: a shear grows like the number of steps, a double shear
// like its square, and rounding adds an epsilon for each neuron.
WS_INLINE double finite_run_bias(double steps, int neurons, bool single) {
  return (1 + 2 * logarithm(steps)) / steps +
         neurons * (single ? Limits<float>::epsilon : Limits<double>::epsilon);
}

WS_INLINE bool is_positive(double exponent, double error, double bias) {
  return exponent > significant_errors * error && exponent > bias;
}

// Keeps the first `count` + 1 entries in falling order.
WS_INLINE void insert_exponent(double* exponents, double* errors, int count, double exponent, double error) {
  int place = count;
  for (; place > 0 && exponents[place - 1] < exponent; --place) {
    exponents[place] = exponents[place - 1];
    errors[place] = errors[place - 1];
  }
  exponents[place] = exponent;
  errors[place] = error;
}

struct SpectrumSummary {
  std::int16_t positive_count;
  double entropy;
  double dimension;  // Kaplan-Yorke
};

// An exponent that cannot be told from zero counts as zero. `complete` says that all further ones are -inf.
WS_INLINE SpectrumSummary summarise(const double* exponents, const double* errors, int count, bool complete,
                                    double bias) {
  int positives = 0;
  double entropy = 0;
  double sum = 0;
  double dimension = -1;
  bool last_positive = false;
  for (int k = 0; k < count; ++k) {
    last_positive = is_positive(exponents[k], errors[k], bias);
    const bool negative = exponents[k] < -significant_errors * errors[k];
    const double exponent = last_positive || negative ? exponents[k] : 0;
    if (last_positive) {
      ++positives;
      entropy += exponent;
    }
    if (dimension < 0 && sum + exponent < 0) dimension = k + sum / -exponent;
    sum += exponent;
  }
  if (dimension < 0) dimension = complete ? count : not_a_number;
  if (last_positive && !complete) return {missing_count, not_a_number, dimension};
  return {static_cast<std::int16_t>(positives), entropy, dimension};
}

}  // namespace weightscape::inline WS_TARGET
