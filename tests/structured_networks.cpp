#include "tests/structured_networks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace weightscape {
namespace {

enum class Shape : std::uint8_t { modules, feed_forward, chain, ring, layers, sparse, low_rank, levels };
constexpr std::array shape_names{
    "modules", "feed-forward modules", "chain", "ring", "two layers", "sparse", "low rank", "levels"};

class Builder {
 public:
  explicit Builder(std::mt19937_64& random) : random_(random) {}

  StructuredNetwork build() {
    Study study;
    NetworkSpec& network = study.network;
    network.size = study.run.exponents = n_;
    network.activity = below(2) == 0;
    const int kinds = static_cast<int>(activation_names().size());
    const std::array two{static_cast<Activation>(below(kinds)), static_cast<Activation>(below(kinds))};
    const bool mixed = below(5) == 0;
    for (int i = 0; i < n_; ++i) network.activation.push_back(two[mixed ? below(2) : 0]);
    const auto bounded = [](Activation kind) { return kind <= Activation::clip || kind >= Activation::sin; };
    const double gain = std::ranges::all_of(network.activation, bounded) ? 0.7 * std::pow(7, uniform())
                                                                         : 0.3 + 0.7 * uniform();
    const auto shape = static_cast<Shape>(below(shape_names.size()));
    network.weights = shape == Shape::low_rank ? low_rank() : wired(shape, gain);
    if (shape == Shape::low_rank) network.weight_scale.constant = gain / std::sqrt(n_);
    const int linear = below(4);
    network.linear = Affines(network.weights.size());
    for (int i = 0; linear < 2 && i < n_; ++i)
      network.linear[i * n_ + i].constant = linear == 0 ? 0.5 : rounded(below(2) * 0.9 * uniform(), 4096);
    network.gain = network.amplitude = Affines(n_, {1, {}});
    for (int i = 0; i < n_; ++i) {
      network.bias.push_back({rounded(0.3 * normal(), 4096), {}});
      network.start.push_back({rounded(0.3 * normal(), 4096), {}});
    }
    if (below(3) == 0) network.drive = {below(n_)};
    study.run.single = below(2) == 0;
    study.run.transient = 500;
    study.run.steps = 1000;
    return {study,
            text("{} of {} {}{}, gain {:.2f}, {} form, linear {}, {}", shape_names[static_cast<int>(shape)],
                 n_, activation_names()[static_cast<int>(two[0])], mixed ? " and others" : "", gain,
                 network.activity ? "activity" : "rate", linear < 2, study.run.single ? "single" : "double")};
  }

 private:
  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  double uniform() { return std::uniform_real_distribution()(random_); }
  double normal() { return std::normal_distribution()(random_); }
  static double rounded(double value, double levels) { return std::round(value * levels) / levels; }

  Affines wired(Shape shape, double gain) {
    const int module = 1 + below(std::min(4, n_ - 1));
    const bool loops = below(2) == 0;
    const double density = 0.15 + 0.35 * uniform();
    const auto is_wire = [&](int i, int j) {
      if (shape == Shape::modules) return i / module == j / module;
      if (shape == Shape::feed_forward) return i / module == j / module || (j < i && uniform() < density);
      if (shape == Shape::chain) return j == i - 1 || (loops && i == j);
      if (shape == Shape::ring) return j == (i + 1) % n_ || (loops && i == (j + 1) % n_);
      if (shape == Shape::layers) return i % 2 != j % 2;
      return uniform() < (shape == Shape::sparse ? density : 0.7);
    };
    std::vector<int> wires;
    for (int e = 0; e < n_ * n_; ++e) {
      if (is_wire(e / n_, e % n_)) wires.push_back(e);
    }
    const double spread = gain / std::sqrt(std::max(1.0, static_cast<double>(wires.size()) / n_));
    Affines weights(static_cast<std::size_t>(n_) * n_);
    for (const int e : wires) {
      weights[e].constant = shape == Shape::levels
                                ? rounded(spread, 64) * (below(2) == 0 ? 0.75 : -0.75) * (1 + below(2))
                                : rounded(spread * normal(), 4096);
    }
    return weights;
  }

  Affines low_rank() {
    Affines weights(static_cast<std::size_t>(n_) * n_);
    for (int rank = 1 + below(std::min(3, n_ - 1)); rank > 0; --rank) {
      std::vector<double> ends(2 * static_cast<std::size_t>(n_));
      for (double& end : ends) end = rounded(normal(), 64);
      for (int e = 0; e < n_ * n_; ++e) weights[e].constant += ends[e / n_] * ends[n_ + e % n_];
    }
    return weights;
  }

  std::mt19937_64& random_;
  int n_ = 2 + below(below(2) == 0 ? 6 : 13);
};

}  // namespace

StructuredNetwork structured_network(std::mt19937_64& random) { return Builder(random).build(); }

}  // namespace weightscape
