#include "tests/exact_reference.hpp"

#include <gmpxx.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/reference.hpp"

namespace weightscape::reference {
namespace {

// An integer modulo the prime 2^61 - 1. A floating-point number is a fraction, so it has an exact residue,
// and a matrix of them has the same rank here as over the reals, but for a chance of about 1 in 10^18.
struct Residue {
  static constexpr std::uint64_t prime = (std::uint64_t{1} << 61U) - 1;
  std::uint64_t value = 0;

  static Residue of(double number) {
    int exponent = 0;
    const Residue digits{static_cast<std::uint64_t>(std::ldexp(std::frexp(std::abs(number), &exponent), 53))};
    const Residue size = digits * Residue{std::uint64_t{1} << ((exponent - 53) % 61 + 61) % 61};
    return number < 0 ? Residue{} - size : size;
  }
  Residue operator+(Residue other) const { return {(value + other.value) % prime}; }
  Residue operator-(Residue other) const { return {(value + prime - other.value) % prime}; }
  Residue operator*(Residue other) const {
    const __uint128_t whole = __uint128_t{value} * other.value;
    return Residue{static_cast<std::uint64_t>(whole >> 61U)} +
           Residue{static_cast<std::uint64_t>(whole) & prime};
  }
};

// digits * 2^exponent, since a saturated slope may be far below the smallest double.
struct Slope {
  double digits;
  int exponent;
};

class Jacobians {
 public:
  Jacobians(const Study& study, std::span<const double> states) : network_(study.network), n_(network_.size) {
    for (Affine& weight : network_.weights) weight.constant = value(study, weight);
    for (std::size_t first = 0; first < states.size(); first += n_) {
      for (int i = 0; i < n_; ++i) {
        long double u = network_.activity ? states[first + i] : network_.bias[i].constant;
        for (int j = 0; !network_.activity && j < n_; ++j) u += weight(i, j) * scale() * states[first + j];
        const long double gain = network_.gain[i].constant;
        const long double slope =
            network_.amplitude[i].constant * gain * activation(network_.activation[i], gain * u).second;
        Slope& kept = slopes_.emplace_back();
        kept.digits = static_cast<double>(std::frexp(slope, &kept.exponent));
      }
    }
  }

  [[nodiscard]] bool is_wire(int i, int j) const { return weight(i, j) != 0 || linear(i, j) != 0; }
  [[nodiscard]] const Slope& slope(std::int64_t t, int neuron) const { return slopes_[t * n_ + neuron]; }

  [[nodiscard]] Residue residue(std::int64_t t, int i, int j) const {
    const Slope& own = slope(t, network_.activity ? j : i);
    return Residue::of(linear(i, j)) + Residue::of(std::ldexp(own.digits, own.exponent % 61)) *
                                           Residue::of(weight(i, j)) * Residue::of(scale());
  }

  void entry(std::int64_t t, int i, int j, mpf_class& result) const {
    const Slope& own = slope(t, network_.activity ? j : i);
    result = own.digits;
    result *= weight(i, j);
    result *= scale();
    own.exponent < 0 ? result >>= -own.exponent : result <<= own.exponent;
    result += linear(i, j);
  }

 private:
  [[nodiscard]] double weight(int i, int j) const { return network_.weights[i * n_ + j].constant; }
  [[nodiscard]] double linear(int i, int j) const { return network_.linear[i * n_ + j].constant; }
  [[nodiscard]] double scale() const { return network_.weight_scale.constant; }

  NetworkSpec network_;
  int n_;
  std::vector<Slope> slopes_;
};

// Of the product of the Jacobians from step `from` to `to`.
int rank_between(const Jacobians& jacobians, const std::vector<int>& neurons, std::int64_t from,
                 std::int64_t to) {
  const std::size_t n = neurons.size();
  std::vector rows(n, std::vector<Residue>(n));
  for (std::size_t i = 0; i < n; ++i) rows[i][i] = {1};
  for (std::int64_t t = from; t < to; ++t) {
    std::vector next(n, std::vector<Residue>(n));
    for (std::size_t e = 0; e < n * n; ++e) {
      if (!jacobians.is_wire(neurons[e / n], neurons[e % n])) continue;
      const Residue entry = jacobians.residue(t, neurons[e / n], neurons[e % n]);
      for (std::size_t c = 0; c < n; ++c) next[e / n][c] = next[e / n][c] + entry * rows[e % n][c];
    }
    rows = std::move(next);
  }
  int rank = 0;
  for (std::size_t c = 0; c < n; ++c) {
    const auto pivot = std::ranges::find_if(rows, [&](const auto& row) { return row[c].value != 0; });
    if (pivot == rows.end()) continue;
    ++rank;
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the loop changes that row too.
    const std::vector<Residue> lead = *pivot;
    for (std::vector<Residue>& row : rows) {
      const Residue factor = row[c];
      for (std::size_t k = 0; k < n; ++k) row[k] = row[k] * lead[c] - lead[k] * factor;
    }
  }
  return rank;
}

// The sets of neurons that feed each other at some time in the measured steps.
std::vector<std::vector<int>> loops_among(const Jacobians& jacobians, const std::vector<int>& neurons,
                                          const RunSpec& run) {
  const std::size_t n = neurons.size();
  std::vector<bool> feeds(n * n);
  for (std::size_t e = 0; e < n * n; ++e) {
    const auto [i, j] = std::pair(neurons[e / n], neurons[e % n]);
    for (std::int64_t t = 0; jacobians.is_wire(i, j) && t < run.steps && !feeds[e]; ++t)
      feeds[e] = jacobians.residue(run.transient + t, i, j).value != 0;
  }
  for (std::size_t e = 0; e < n * n * n; ++e) {
    const auto [via, i, j] = std::tuple(e / n / n, e / n % n, e % n);
    if (feeds[i * n + via] && feeds[via * n + j]) feeds[i * n + j] = true;
  }
  std::vector<std::vector<int>> loops;
  for (std::size_t i = 0; i < n; ++i) {
    std::vector<int> loop;
    for (std::size_t j = 0; j < n; ++j) {
      if (feeds[i * n + j] && feeds[j * n + i]) loop.push_back(neurons[j]);
    }
    if (!loop.empty() && loop[0] == neurons[i]) loops.push_back(loop);
  }
  return loops;
}

class Benettin {
 public:
  Benettin(const Jacobians& jacobians, const std::vector<int>& neurons, int vectors, std::mt19937_64& random)
      : jacobians_(jacobians),
        neurons_(neurons),
        frame_(vectors, std::vector<mpf_class>(neurons.size())),
        image_(frame_) {
    for (std::vector<mpf_class>& vector : frame_) {
      for (mpf_class& entry : vector) entry = std::normal_distribution()(random);
    }
  }

  // A bound on the bits by which the vectors' lengths part in a step, unless the Jacobian is nearly singular.
  static int bits_at(const Jacobians& jacobians, const std::vector<int>& neurons, std::int64_t t) {
    int bits = 0;
    for (const int i : neurons) bits = std::max(bits, std::abs(jacobians.slope(t, i).exponent));
    return bits + 16;
  }

  // Each vector's growth in nats.
  std::vector<double> advance(std::int64_t from, std::int64_t to) {
    std::vector<double> growth(frame_.size());
    for (std::int64_t t = from, bits = 0; t < to; ++t) {
      push(t);
      bits += bits_at(jacobians_, neurons_, t);
      if (bits < 200) continue;
      orthonormalise(growth);
      bits = 0;
    }
    orthonormalise(growth);
    return growth;
  }

 private:
  void push(std::int64_t t) {
    for (std::size_t i = 0; i < neurons_.size(); ++i) {
      for (std::vector<mpf_class>& vector : image_) vector[i] = 0;
      for (std::size_t j = 0; j < neurons_.size(); ++j) {
        if (!jacobians_.is_wire(neurons_[i], neurons_[j])) continue;
        jacobians_.entry(t, neurons_[i], neurons_[j], factor_);
        for (std::size_t k = 0; k < frame_.size(); ++k) image_[k][i] += (term_ = factor_ * frame_[k][j]);
      }
    }
    frame_.swap(image_);
  }

  void orthonormalise(std::vector<double>& growth) {
    for (std::size_t k = 0; k < frame_.size(); ++k) {
      for (std::size_t other = 0; other <= k; ++other) {
        factor_ = 0;
        for (std::size_t i = 0; i < neurons_.size(); ++i)
          factor_ += (term_ = frame_[k][i] * frame_[other][i]);
        for (std::size_t i = 0; other < k && i < neurons_.size(); ++i)
          frame_[k][i] -= (term_ = factor_ * frame_[other][i]);
      }
      factor_ = sqrt(factor_);
      long exponent = 0;
      const double digits = mpf_get_d_2exp(&exponent, factor_.get_mpf_t());
      growth[k] += std::log(digits) + static_cast<double>(exponent) * M_LN2;
      if (digits == 0) continue;
      for (mpf_class& entry : frame_[k]) entry /= factor_;
    }
  }

  const Jacobians& jacobians_;
  const std::vector<int>& neurons_;
  std::vector<std::vector<mpf_class>> frame_, image_;
  mpf_class factor_, term_;
};

}  // namespace

int exact_rank(const Study& study, std::span<const double> states, const std::vector<int>& neurons) {
  return rank_between(Jacobians(study, states), neurons, study.run.transient,
                      study.run.transient + study.run.steps);
}

std::vector<Exponent> exact_spectrum(const Study& study, std::span<const double> states,
                                     const std::vector<int>& neurons, std::uint64_t seed, int further_bits) {
  constexpr int blocks = 32;
  const RunSpec& run = study.run;
  const std::int64_t end = run.transient + run.steps;
  const Jacobians jacobians(study, states.first(end * study.network.size));
  std::mt19937_64 random(seed);
  std::vector<Exponent> spectrum;
  for (const std::vector<int>& loop : loops_among(jacobians, neurons, run)) {
    const int rank = rank_between(jacobians, loop, run.transient, end);
    if (rank == 0) continue;
    // The frame has as much of the transient to converge in as leaves all its vectors alive.
    std::int64_t lead = run.transient;
    while (lead > 0 && rank_between(jacobians, loop, run.transient - lead, end) < rank) lead /= 4;
    int bits = 0;
    for (std::int64_t t = 0; t < end; ++t) bits = std::max(bits, Benettin::bits_at(jacobians, loop, t));
    mpf_set_default_prec(480 + 2 * bits + further_bits);
    Benettin benettin(jacobians, loop, rank, random);
    benettin.advance(run.transient - lead, run.transient);
    std::vector<double> sums(rank);
    std::vector<double> squares(rank);
    for (int block = 0; block < blocks; ++block) {
      const auto [from, to] = std::pair(block * run.steps / blocks, (block + 1) * run.steps / blocks);
      for (int k = 0; const double growth : benettin.advance(run.transient + from, run.transient + to)) {
        sums[k] += growth;
        squares[k++] += growth * growth / static_cast<double>(to - from);
      }
    }
    const auto steps = static_cast<double>(run.steps);
    for (int k = 0; k < rank; ++k)
      spectrum.push_back({sums[k] / steps, std::sqrt(std::abs(squares[k] - sums[k] * sums[k] / steps) /
                                                     ((blocks - 1) * steps))});
  }
  std::ranges::sort(spectrum, std::greater(), &Exponent::value);
  return spectrum;
}

}  // namespace weightscape::reference
