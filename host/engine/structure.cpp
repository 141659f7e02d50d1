#include "host/engine/structure.hpp"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <limits>

#include "kernels/general_position.hpp"
#include "kernels/tangent/elimination.hpp"
#include "kernels/team.hpp"

namespace weightscape {

// By Warshall's transitive closure.
std::vector<std::vector<int>> strong_components(const Pattern& pattern) {
  const int n = static_cast<int>(pattern.size());
  std::vector fed_by(n, boost::dynamic_bitset<>(n));
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) fed_by[i][j] = i == j || pattern[i][j];
  }
  for (int via = 0; via < n; ++via) {
    for (boost::dynamic_bitset<>& sources : fed_by) {
      if (sources[via]) sources |= fed_by[via];
    }
  }
  std::vector<std::vector<int>> components;
  for (int i = 0; i < n; ++i) {
    const auto own = std::ranges::find_if(components, [&](const std::vector<int>& other) {
      return fed_by[i][other[0]] && fed_by[other[0]][i];
    });
    (own == components.end() ? components.emplace_back() : *own).push_back(i);
  }
  return components;
}

// The rank of a product falls by less at each step than at the one before (Frobenius' inequality), so it has
// settled once it stays the same.
int numerical_rank(int n, int vectors, const std::function<std::vector<double>()>& next) {
  std::vector<double> frame(static_cast<std::size_t>(n) * vectors);
  // A whole frame starts as the identity, which adds no cancellation of its own.
  for (int e = 0; e < n * vectors; ++e)
    frame[e] = vectors < n ? general_position(e % n, e / n) : static_cast<double>(e % n == e / n);
  std::vector<double> image(frame.size());
  std::vector<double> terms(frame.size());
  std::vector<double> multipliers(2 * static_cast<std::size_t>(n));
  std::vector<double> growth(vectors, 1);
  std::vector<double> doublings(vectors);
  const std::vector<double> depths(n);
  const auto columns = [&](std::vector<double>& entries) {
    return Columns<double>{entries.data(), n, vectors};
  };
  for (int rank = vectors;; frame.swap(image)) {
    const std::vector<double> jacobian = next();
    multiply_with_terms<double>({jacobian.data(), n}, columns(frame), nullptr, columns(image), columns(terms),
                                vectors, Alone{});
    const Pivots<double> pivots = eliminate_with<0, true>(
        Elimination<double>{columns(image), vectors, true, depths.data(), false, multipliers.data(),
                            growth.data(), doublings.data(), terms.data()},
        Alone{});
    if (pivots.alive >= rank) return rank;
    rank = static_cast<int>(pivots.alive);
  }
}

// A cover by loops is an assignment of rows to columns, in which a neuron that is left out takes its own
// column at a cost of 1. The Hungarian method finds the cheapest. Column n stands for the row being added.
int structural_rank(const Pattern& may_be_nonzero) {
  const int n = static_cast<int>(may_be_nonzero.size());
  const auto cost = [&](int row, int column) {
    if (may_be_nonzero[row][column]) return 0;
    return row == column ? 1 : n + 1;
  };
  std::vector<int> row_price(n, 0);
  std::vector<int> column_price(n + 1, 0);
  std::vector<int> row_of(n + 1, -1);
  for (int added = 0; added < n; ++added) {
    std::vector<int> slack(n, std::numeric_limits<int>::max());
    std::vector<int> came_from(n, n);
    std::vector<bool> reached(n + 1, false);
    int column = n;
    row_of[n] = added;
    while (row_of[column] >= 0) {
      reached[column] = true;
      const int row = row_of[column];
      int nearest = -1;
      for (int j = 0; j < n; ++j) {
        if (reached[j]) continue;
        if (const int reduced = cost(row, j) - row_price[row] - column_price[j]; reduced < slack[j]) {
          slack[j] = reduced;
          came_from[j] = column;
        }
        if (nearest < 0 || slack[j] < slack[nearest]) nearest = j;
      }
      const int rise = slack[nearest];
      for (int j = 0; j <= n; ++j) {
        if (reached[j]) {
          row_price[row_of[j]] += rise;
          column_price[j] -= rise;
        } else {
          slack[j] -= rise;
        }
      }
      column = nearest;
    }
    for (; column != n; column = came_from[column]) row_of[column] = row_of[came_from[column]];
  }
  int left_out = 0;
  for (int column = 0; column < n; ++column) left_out += cost(row_of[column], column);
  return n - left_out;
}

}  // namespace weightscape
