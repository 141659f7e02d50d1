#pragma once

#include <memory>

#include "host/design/structure.hpp"

namespace weightscape {

// The covariance matrix adaptation evolution strategy, with the settings of Hansen's tutorial (arXiv
// 1604.00772). It asks for a whole generation at a time, and goes by ranks alone, which suits a noisy score.
class Cmaes {
 public:
  Cmaes(const std::vector<double>& start, const std::vector<double>& spreads, int population);
  Cmaes(Cmaes&&) noexcept;
  Cmaes& operator=(Cmaes&&) noexcept;
  ~Cmaes();

  std::vector<std::vector<double>> ask(Engine& random);
  // The scores of the last generation asked for. Higher is better.
  void tell(std::span<const double> scores);
  [[nodiscard]] std::vector<double> mean() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weightscape
