#include "host/engine/structure.hpp"

#include <algorithm>
#include <limits>

namespace weightscape {

// A cover by loops is an assignment of rows to columns, in which a neuron that is left out takes its own
// column at a cost of 1. The Hungarian method finds the cheapest. Column n stands for the row being added.
int structural_rank(const std::vector<std::vector<bool>>& may_be_nonzero) {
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
