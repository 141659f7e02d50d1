#pragma once

// The step of a filtering unit, recorded for any system.
//
// It predicts the state's mean m and covariance P, and corrects them by the sample s as Kalman's filter does:
//   e = s - m_0,  S = P_00 + R,  m += P_.0 e / S,  P -= P_.0 P_0. / S
// Its term is 9 ln(1 + e^2 / 8S) + ln(S / R), which is never negative: up to a constant, minus twice the log
// likelihood of Student's distribution with 8 degrees of freedom. After an innovation beyond 5.5 deviations,
// it has probably taken the wrong side of a fold, and adds e^2 to the diagonal of P.
//
// A map's activations are averaged over the uncertainty of their arguments, by the second-order divided
// differences of Norgaard, Poulsen and Ravn (Automatica 36, 1627, 2000). All else is linearised.

#include "host/engine/family.hpp"

namespace weightscape {

// Its variables are a FilterState. As a transmitter it advances the first of them, which are the study's.
Derived filtering_system(const Study& study);

}  // namespace weightscape
