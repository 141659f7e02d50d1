#pragma once

// Attractors are told apart by the time averages of an orbit's first and second moments. Exponents would not
// do: mirror images share theirs.

#include <cstdint>
#include <span>
#include <vector>

namespace weightscape {

// An orbit's averages, with their standard errors from blocks of the run.
class Signature {
 public:
  Signature(int neurons, bool single);

  // The moments of kernels/orbit/launch.hpp, summed over so many steps.
  void add_block(std::span<const double> sums, std::int64_t steps);

  [[nodiscard]] std::span<const double> mean_state() const { return std::span(means_).first(neurons_); }
  // At most 1 for two orbits on one attractor.
  [[nodiscard]] double distance(const Signature& other) const;
  [[nodiscard]] double uncertainty() const;
  // Orders attractors in a way that their errors seldom upset.
  [[nodiscard]] double rank() const;

 private:
  [[nodiscard]] double variance(std::size_t moment) const;

  int neurons_;
  double rounding_;
  double steps_ = 0, blocks_ = 0;
  std::vector<double> means_, squares_;
};

// The distinct attractors among some orbits, numbered by rising mean state.
class Attractors {
 public:
  // Only orbits whose status is ok count.
  Attractors(std::span<const Signature> orbits, std::span<const std::uint8_t> statuses);

  [[nodiscard]] const std::vector<Signature>& all() const { return found_; }
  // -1 for an orbit on none of them.
  [[nodiscard]] std::int16_t number_of(const Signature& orbit) const;

 private:
  std::vector<Signature> found_;
};

}  // namespace weightscape
