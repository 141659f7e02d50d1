#include "tests/reference.hpp"

#include <Eigen/QR>

#include "kernels/general_position.hpp"

namespace weightscape::reference {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

MatrixXd matrix(const Study& study, const Affines& numbers) {
  const Eigen::Index rows = study.network.size;
  MatrixXd result(rows, std::ssize(numbers) / rows);
  for (Eigen::Index e = 0; e < result.size(); ++e)
    result(e / result.cols(), e % result.cols()) = value(study, numbers[e]);
  return result;
}

struct Network {
  const Study& study;
  MatrixXd weights = matrix(study, study.network.weights) * value(study, study.network.weight_scale);
  MatrixXd linear = matrix(study, study.network.linear);
  VectorXd bias = matrix(study, study.network.bias);
  VectorXd gain = matrix(study, study.network.gain);
  VectorXd amplitude = matrix(study, study.network.amplitude);

  // Advances x, and returns the Jacobian where it was.
  MatrixXd step(VectorXd& x, std::int64_t t) const {
    VectorXd offset = bias;
    for (int i = 0; study.input && i < x.size(); ++i) {
      const InputSpec& input = *study.input;
      for (int c = 0; c < input.channels; ++c) {
        offset[i] += value(study, input.scale) * input.weights[i * input.channels + c] *
                     input.samples[t * input.channels + c];
      }
    }
    const VectorXd u = study.network.activity ? x : VectorXd(weights * x + offset);
    VectorXd f(x.size());
    VectorXd slope(x.size());
    for (int i = 0; i < x.size(); ++i) {
      const auto [phi, derivative] = activation(study.network.activation[i], gain[i] * u[i]);
      f[i] = amplitude[i] * static_cast<double>(phi);
      slope[i] = amplitude[i] * gain[i] * static_cast<double>(derivative);
    }
    x = VectorXd(linear * x) + (study.network.activity ? VectorXd(weights * f + offset) : f);
    return linear + (study.network.activity ? MatrixXd(weights * slope.asDiagonal())
                                            : MatrixXd(slope.asDiagonal() * weights));
  }
};

class Benettin {
 public:
  // The kernels' first frame, so that even a short run can be compared.
  explicit Benettin(Eigen::Index n) : frame_(n, n), sums_(VectorXd::Zero(n)) {
    for (int e = 0; e < n * n; ++e)
      frame_(e / n, e % n) = general_position(static_cast<int>(e / n), static_cast<int>(e % n));
    push(MatrixXd::Identity(n, n), false);
  }

  void push(const MatrixXd& jacobian, bool counted) {
    const Eigen::HouseholderQR<MatrixXd> qr(jacobian * frame_);
    frame_ = qr.householderQ();
    if (counted) sums_ += qr.matrixQR().diagonal().array().abs().log().matrix();
  }

  [[nodiscard]] std::vector<double> exponents(std::int64_t steps) const {
    std::vector<double> result;
    for (const double sum : sums_) result.push_back(sum / static_cast<double>(steps));
    std::ranges::sort(result, std::greater());
    return result;
  }

 private:
  MatrixXd frame_;
  VectorXd sums_;
};

}  // namespace

double value(const Study& study, const Affine& number) {
  double sum = number.constant;
  for (const auto& [name, coefficient] : number.terms) sum += coefficient * study.parameters.at(name);
  return sum;
}

std::pair<long double, long double> activation(Activation kind, long double u) {
  const long double inside = u >= -1 && u < 1 ? 1 : 0;
  const long double sign = u < 0 ? -1 : 1;
  switch (kind) {
    case Activation::tent:
      return {1 - 2 * std::min(std::abs(u), 1.0L), -2 * sign * inside};
    case Activation::tanh:
      return {std::tanh(u), 1 / (std::cosh(u) * std::cosh(u))};
    case Activation::logistic:
      return {1 / (1 + std::exp(-u)), 1 / (2 + 2 * std::cosh(u))};
    case Activation::clip:
      return {std::clamp(u, -1.0L, 1.0L), inside};
    case Activation::square:
      return {u * u, 2 * u};
    case Activation::cube:
      return {u * u * u, 3 * u * u};
    case Activation::abs:
      return {std::abs(u), sign};
    case Activation::relu:
      return {std::max(u, 0.0L), u < 0 ? 0 : 1};
    case Activation::sin:
      return {std::sin(u), std::cos(u)};
    case Activation::gauss:
      return {std::exp(-u * u), -2 * u * std::exp(-u * u)};
    case Activation::identity:
      break;
  }
  return {u, 1};
}

std::vector<double> step(const Study& study, const std::vector<double>& x) {
  VectorXd state = Eigen::Map<const VectorXd>(x.data(), std::ssize(x));
  Network{study}.step(state, 0);
  return {state.begin(), state.end()};
}

Exponents spectra(const Study& study) {
  const Network network{study};
  std::vector<int> response;
  for (int i = 0; i < study.network.size; ++i) {
    if (!std::ranges::contains(study.network.drive, i)) response.push_back(i);
  }
  Benettin whole(study.network.size);
  Benettin conditional(std::ssize(response));
  // The kernels number the drive neurons first.
  std::vector<int> order = study.network.drive;
  order.insert(order.end(), response.begin(), response.end());
  VectorXd x = matrix(study, study.network.start);
  for (std::int64_t t = 0; t < study.run.transient + study.run.steps; ++t) {
    const MatrixXd jacobian = network.step(x, t);
    whole.push(jacobian(order, order), t >= study.run.transient);
    conditional.push(jacobian(response, response), t >= study.run.transient);
  }
  return {whole.exponents(study.run.steps), conditional.exponents(study.run.steps)};
}

}  // namespace weightscape::reference
