#include "host/orbit/covariant.hpp"

#include <Eigen/Eigenvalues>

#include "kernels/general_position.hpp"

namespace weightscape {

CovariantVectors::CovariantVectors(const TangentFrame& frame) : frame_(frame), c_(frame.k * frame.k) {
  for (int j = 0; j < frame.k; ++j) {
    for (int i = 0; i <= j; ++i) c(i, j) = i == j ? 1 : general_position(i, j);
  }
}

// Back substitution, rescaled at each row, since a pivot may be all but 0.
void CovariantVectors::step_back(const double* variables) {
  for (int j = 1; j < frame_.k; ++j) {
    double* column = &c(0, j);
    for (int i = j; i >= 0; --i) {
      const double pivot = variables[frame_.r(i, i)];
      const double scale = 1 / (pivot + std::abs(column[i]));
      const double solved = column[i] * scale;
      for (int m = 0; m <= j; ++m)
        column[m] = column[m] * (pivot * scale) - (m < i ? solved * variables[frame_.r(m, i)] : 0);
      column[i] = solved;
    }
    double squares = 0;
    for (int i = 0; i <= j; ++i) squares += column[i] * column[i];
    const double shrink = 1 / std::sqrt(squares);
    for (int i = 0; i <= j; ++i) column[i] *= shrink;
  }
}

double CovariantVectors::component(const double* variables, int i, int j) const {
  double sum = 0;
  for (int m = 0; m <= j; ++m) sum += variables[frame_.q(i, m)] * c_[j * frame_.k + m];
  return sum;
}

// In the basis Q, the first vectors span the first axes. So it is the largest singular value of the first
// rows of an orthonormal basis of the last vectors.
double CovariantVectors::closeness(int first, int last) {
  basis_.assign(c_.end() - last * frame_.k, c_.end());
  Eigen::Map<Eigen::MatrixXd> basis(basis_.data(), frame_.k, last);
  for (int j = 1; j < last; ++j) {
    for (int other = 0; other < j; ++other)
      basis.col(j) -= basis.col(other).dot(basis.col(j)) * basis.col(other);
    basis.col(j).normalize();
  }
  const auto overlap = basis.topRows(first);
  if (first == 1 || last == 1) return overlap.norm();
  const Eigen::MatrixXd gram = overlap.lazyProduct(overlap.transpose());
  return std::sqrt(
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(gram, Eigen::EigenvaluesOnly).eigenvalues().maxCoeff());
}

}  // namespace weightscape
