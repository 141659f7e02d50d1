#pragma once

// run.refine. The cells at every 2^K-th place along each axis, and at its end, are the corners of boxes. A
// box whose corners differ is halved along every axis, and so on. Only corners are computed.

#include <unordered_map>

#include "host/job/job.hpp"

namespace weightscape {

// The values of any items of a map.
using CellSource = std::function<Tile(Device&, const std::vector<std::int64_t>& items, Control&)>;

// The cell itself if it was computed. Or else the nearest cell of every second, every fourth and so on: the
// first of those that was.
template <class IsComputed>
std::int64_t stand_in_for(std::int64_t cell, const std::vector<std::int64_t>& counts,
                          const IsComputed& is_computed) {
  std::int64_t found = cell;
  for (int shift = 1; !is_computed(found); ++shift) {
    if (shift > 40) throw std::runtime_error("a skipped cell has no corner that was computed");
    found = 0;
    for (std::int64_t a = std::ssize(counts), rest = cell, stride = 1; a-- > 0;
         rest /= counts[a], stride *= counts[a]) {
      const std::int64_t nearest = (rest % counts[a] + (std::int64_t{1} << (shift - 1))) >> shift << shift;
      found += std::min(nearest, counts[a] - 1) * stride;
    }
  }
  return found;
}

// Refines a map some slabs at a time, as its cells are asked for in rising order. A slab is the coarsest
// boxes that have the same places along the first axis. Which cells are computed depends on the study alone.
class Refinement {
 public:
  // Those that decide whether corners differ, where a map has them.
  static inline const Names compared{run_status_field, "regime",    "period",
                                     "conditional",    "attractor", "attractor_count"};

  // `cost` is a cell's, in rough operations.
  Refinement(Layout layout, int halvings, double cost, CellSource source);

  Tile cells(const Devices& devices, const Items& items, Control& control);

 private:
  using Place = std::vector<std::int64_t>;  // along each axis

  struct Cell {
    std::string verdict;            // equal where corners do not differ
    std::vector<std::byte> values;  // field after field
  };

  [[nodiscard]] std::int64_t number_of(const Place& place) const;
  [[nodiscard]] std::vector<std::int64_t> corners_of(const Place& box, std::int64_t side) const;
  [[nodiscard]] std::vector<Place> coarsest_boxes(Range slabs) const;
  [[nodiscard]] std::int64_t slabs_at_once(const Devices& devices) const;
  void refine(Range slabs, const Devices& devices, Control& control);
  void compute(std::vector<std::int64_t> cells, const Devices& devices, Control& control);
  void keep(const Tile& tile, const std::vector<std::int64_t>& cells);

  Layout layout_;
  std::int64_t side_;  // of the coarsest boxes
  double cost_;
  CellSource source_;
  Place counts_;
  std::int64_t row_cells_;      // at one place along the first axis
  std::int64_t next_slab_ = 0;  // all before it that are still needed have been refined
  std::unordered_map<std::int64_t, Cell> known_;
};

}  // namespace weightscape
