#pragma once

// The model and its spectra as a textbook has them, on Eigen and the C library. It shares no mathematics with
// the kernels.

#include "host/study/study.hpp"

namespace weightscape::reference {

// At the study's [parameters].
double value(const Study& study, const Affine& number);

// phi(u) and its slope.
std::pair<long double, long double> activation(Activation kind, long double u);

// One step of the network at the study's [parameters].
std::vector<double> step(const Study& study, const std::vector<double>& x);

struct Exponents {
  std::vector<double> whole, conditional;
};

// By Householder QR at every step. The study must have a start, and any input must be samples.
Exponents spectra(const Study& study);

}  // namespace weightscape::reference
