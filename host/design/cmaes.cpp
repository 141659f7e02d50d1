#include "host/design/cmaes.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numeric>

namespace weightscape {

using Eigen::MatrixXd;
using Eigen::VectorXd;

struct Cmaes::State {
  VectorXd mean, weights, path, step_path;
  MatrixXd covariance;
  MatrixXd whitened, steps;  // the last generation, a column each
  double step_size = 1;
};

Cmaes::Cmaes(const std::vector<double>& start, const std::vector<double>& spreads, int population)
    : state_(std::make_unique<State>()) {
  State& s = *state_;
  const Eigen::Index n = std::ssize(start);
  s.mean = Eigen::Map<const VectorXd>(start.data(), n);
  s.covariance = Eigen::Map<const VectorXd>(spreads.data(), n).cwiseAbs2().asDiagonal();
  s.path = s.step_path = VectorXd::Zero(n);
  s.whitened.resize(n, population);
  s.weights.resize(population / 2);
  for (Eigen::Index i = 0; i < s.weights.size(); ++i)
    s.weights[i] = std::log((population + 1) / 2.0 / static_cast<double>(i + 1));
  s.weights /= s.weights.sum();
}

Cmaes::Cmaes(Cmaes&&) noexcept = default;
Cmaes& Cmaes::operator=(Cmaes&&) noexcept = default;
Cmaes::~Cmaes() = default;

std::vector<std::vector<double>> Cmaes::ask(Engine& random) {
  State& s = *state_;
  for (double& value : s.whitened.reshaped()) value = normal(random);
  const Eigen::SelfAdjointEigenSolver<MatrixXd> axes(s.covariance);
  const MatrixXd root = axes.eigenvectors() * axes.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal() *
                        axes.eigenvectors().transpose();
  s.steps = root * s.whitened;
  std::vector<std::vector<double>> generation;
  for (const auto step : s.steps.colwise()) {
    const VectorXd point = s.mean + s.step_size * step;
    generation.emplace_back(point.begin(), point.end());
  }
  return generation;
}

void Cmaes::tell(std::span<const double> scores) {
  State& s = *state_;
  std::vector<Eigen::Index> best(scores.size());
  std::iota(best.begin(), best.end(), 0);
  std::ranges::stable_sort(best, std::greater(), [&](Eigen::Index i) { return scores[i]; });
  best.resize(s.weights.size());
  const MatrixXd chosen = s.steps(Eigen::indexing::all, best);
  const VectorXd shift = chosen * s.weights;

  const auto n = static_cast<double>(s.mean.size());
  const double parents = 1 / s.weights.squaredNorm();
  const double path_rate = (4 + parents / n) / (n + 4 + 2 * parents / n);
  const double step_rate = (parents + 2) / (n + parents + 5);
  const double rank_one = 2 / ((n + 1.3) * (n + 1.3) + parents);
  const double rank_mu =
      std::min(1 - rank_one, 2 * (parents - 2 + 1 / parents) / ((n + 2) * (n + 2) + parents));
  const double damping = 1 + step_rate + 2 * std::max(0.0, std::sqrt((parents - 1) / (n + 1)) - 1);
  const double expected_length = std::sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n));

  s.mean += s.step_size * shift;
  s.path = (1 - path_rate) * s.path + std::sqrt(path_rate * (2 - path_rate) * parents) * shift;
  const MatrixXd chosen_whitened = s.whitened(Eigen::indexing::all, best);
  s.step_path = (1 - step_rate) * s.step_path +
                std::sqrt(step_rate * (2 - step_rate) * parents) * (chosen_whitened * s.weights);
  s.covariance = (1 - rank_one - rank_mu) * s.covariance + rank_one * s.path * s.path.transpose() +
                 rank_mu * chosen * s.weights.asDiagonal() * chosen.transpose();
  s.step_size *= std::exp(step_rate / damping * (s.step_path.norm() / expected_length - 1));
}

std::vector<double> Cmaes::mean() const { return {state_->mean.begin(), state_->mean.end()}; }

}  // namespace weightscape
