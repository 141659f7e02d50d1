#include "host/orbit/attractors.hpp"

#include <algorithm>
#include <cmath>

#include "host/range.hpp"
#include "kernels/orbit/launch.hpp"

namespace weightscape {
namespace {

// With 32 blocks, one comparison in a million goes beyond this by chance.
constexpr double errors_apart = 6;

}  // namespace

Signature::Signature(int neurons, bool single)
    : neurons_(neurons),
      rounding_(single ? 2e-4 : 1e-6),
      means_(moment_count(neurons)),
      squares_(means_.size()) {}

// West's weighted update.
void Signature::add_block(std::span<const double> sums, std::int64_t steps) {
  const auto length = static_cast<double>(steps);
  for (std::size_t m = 0; m < means_.size(); ++m) {
    const double surprise = sums[m] / length - means_[m];
    squares_[m] += surprise * surprise * length * steps_ / (length + steps_);
    means_[m] += surprise * length / (length + steps_);
  }
  steps_ += length;
  ++blocks_;
}

double Signature::variance(std::size_t moment) const {
  return squares_[moment] / (std::max(1.0, blocks_ - 1) * steps_);
}

double Signature::distance(const Signature& other) const {
  double largest = 0;
  for (std::size_t m = 0; m < means_.size(); ++m) {
    const double allowed =
        errors_apart * std::sqrt(variance(m) + other.variance(m)) + rounding_ * (1 + std::abs(means_[m]));
    const double apart = std::abs(means_[m] - other.means_[m]) / allowed;
    largest = std::isnan(apart) ? HUGE_VAL : std::max(largest, apart);
  }
  return largest;
}

double Signature::uncertainty() const {
  double sum = 0;
  for (std::size_t m = 0; m < means_.size(); ++m) sum += variance(m);
  return sum;
}

double Signature::rank() const {
  double sum = 0;
  for (std::size_t m = 0; m < means_.size(); ++m) sum += means_[m] * std::pow(0.3, m);
  return sum;
}

// The sharpest come first, or one that was still on its way could stand for two attractors.
Attractors::Attractors(std::span<const Signature> orbits, std::span<const std::uint8_t> statuses) {
  std::vector<std::int64_t> order = numbers_from(0, std::ssize(orbits));
  std::erase_if(order,
                [&](std::int64_t i) { return statuses[i] != 0 || std::isnan(orbits[i].uncertainty()); });
  std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return orbits[i].uncertainty(); });
  for (const std::int64_t i : order) {
    if (number_of(orbits[i]) < 0) found_.push_back(orbits[i]);
  }
  std::ranges::stable_sort(found_, {}, &Signature::rank);
}

std::int16_t Attractors::number_of(const Signature& orbit) const {
  std::int16_t nearest = -1;
  double least = 1;
  for (std::size_t number = 0; number < found_.size(); ++number) {
    if (const double distance = found_[number].distance(orbit); distance <= least) {
      least = distance;
      nearest = static_cast<std::int16_t>(number);
    }
  }
  return nearest;
}

}  // namespace weightscape
