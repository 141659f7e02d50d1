#include "host/memory/local_fit.hpp"

#include <Eigen/Cholesky>

namespace weightscape {

// The centre; then up and down each input; then up each pair.
LocalFit::LocalFit(const std::vector<double>& low, const std::vector<double>& high)
    : offsets_(1, std::vector(low.size(), 0.0)) {
  for (std::size_t i = 0; i < low.size(); ++i) {
    spacing_.push_back((high[i] - low[i]) / 64);
    for (const double direction : {1, -1})
      offsets_.emplace_back(low.size(), 0.0)[i] = direction * spacing_[i];
  }
  for (std::size_t i = 0; i < low.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      offsets_.emplace_back(low.size(), 0.0)[i] = spacing_[i];
      offsets_.back()[j] = spacing_[j];
    }
  }
}

bool LocalFit::step(std::span<const double> errors, std::span<double> to_minimum) const {
  constexpr int most = most_tuned_inputs;
  const Eigen::Index inputs = std::ssize(spacing_);
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, most, most> curvature(inputs, inputs);
  Eigen::Matrix<double, Eigen::Dynamic, 1, 0, most, 1> slope(inputs);
  const auto rise = [&](Eigen::Index probe) { return errors[probe] * errors[probe] - errors[0] * errors[0]; };
  for (Eigen::Index i = 0, pair = 1 + 2 * inputs; i < inputs; ++i) {
    slope[i] = (rise(1 + 2 * i) - rise(2 + 2 * i)) / 2;
    curvature(i, i) = rise(1 + 2 * i) + rise(2 + 2 * i);
    for (Eigen::Index j = 0; j < i; ++j)
      curvature(i, j) = curvature(j, i) = rise(pair++) - rise(1 + 2 * i) - rise(1 + 2 * j);
  }
  const auto factors = curvature.llt();
  if (factors.info() != Eigen::Success) return false;
  factors.solveInPlace(slope);
  for (Eigen::Index i = 0; i < inputs; ++i) to_minimum[i] = -slope[i] * spacing_[i];
  return slope.allFinite();
}

}  // namespace weightscape
