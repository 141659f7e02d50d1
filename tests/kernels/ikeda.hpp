#pragma once

#include "kernels/lanes/elementary.hpp"
#include "kernels/system/system.hpp"

namespace weightscape::inline WS_TARGET {

// z' = 1 + u z exp(i phase), with z = x + i y and phase = c - 6 / (1 + |z|^2).
template <class Lane>
struct Ikeda : InRegisters<Lane, 2> {
  using InRegisters<Lane, 2>::InRegisters;
  using Vector = Pack<Lane, 2>;

  struct Jacobian {
    Vector turn;      // u exp(i phase)
    Vector turned;    // z times that
    Vector gradient;  // of the phase
  };

  Lane u, c;

  WS_INLINE void load(const auto& batch, bool /*first_launch*/) {
    u = batch.number(0);
    c = batch.number(1);
  }

  WS_INLINE void step(Vector& z, Jacobian& jacobian, const double* /*input*/) const {
    const Lane inverse = Lane(1.0) / (Lane(1.0) + z[0] * z[0] + z[1] * z[1]);
    const SineCosine<Lane> phase = sine_cosine(c - Lane(6.0) * inverse);
    jacobian.turn[0] = u * phase.cosine;
    jacobian.turn[1] = u * phase.sine;
    jacobian.turned = times(jacobian.turn, z);
    for (int i = 0; i < 2; ++i) jacobian.gradient[i] = Lane(12.0) * inverse * inverse * z[i];
    z = jacobian.turned;
    z[0] = z[0] + Lane(1.0);
  }

  WS_INLINE static Vector apply(const Jacobian& jacobian, const Vector& v) {
    const Lane phase = jacobian.gradient[0] * v[0] + jacobian.gradient[1] * v[1];
    Vector moved = times(jacobian.turn, v);
    moved[0] = moved[0] - phase * jacobian.turned[1];
    moved[1] = moved[1] + phase * jacobian.turned[0];
    return moved;
  }

  // As complex numbers.
  WS_INLINE static Vector times(const Vector& a, const Vector& b) {
    Vector product;
    product[0] = a[0] * b[0] - a[1] * b[1];
    product[1] = a[0] * b[1] + a[1] * b[0];
    return product;
  }
};

}  // namespace weightscape::inline WS_TARGET
