#pragma once

#include "host/file/layout.hpp"

namespace weightscape {

// The labels of some patterns or units.
struct Labels {
  Names names;            // none at all, or one for each, which is empty where it has no label
  bool integers = false;  // results hold them as numbers

  [[nodiscard]] bool empty() const { return names.empty(); }
  // Those of `count` further rows, after the `before` that these belong to.
  void append(std::int64_t before, Labels more, std::int64_t count);
  [[nodiscard]] Column column() const;

  // A dataset with one of these labels for each item, and the dimension that it needs if they are text.
  void add_field(Layout& layout, Field field) const;
  // That dataset's values, for the labels at these positions. -1 has none.
  [[nodiscard]] Column values_at(const std::vector<std::int64_t>& positions, std::size_t bytes_each) const;
  [[nodiscard]] std::size_t longest() const;
};

// Whether each is empty, or an integer that is written as a program would print it and that a double holds.
// So 007 stays text.
bool are_integers(const Names& labels);

}  // namespace weightscape
