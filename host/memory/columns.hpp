#pragma once

// Which columns of a table of patterns hold what.

#include "host/engine/control.hpp"

namespace weightscape {

// The ways to find a column for each input. The first that applies is taken, and then their position.
struct WantedColumns {
  Names chosen;  // by the user: headings, or numbers from 1. Empty for none
  Names kept;    // the headings that a bank was stored from. Empty for none
  Names inputs;
  bool takes_more = false;  // columns than inputs, if they are chosen or go by position

  [[nodiscard]] bool allows(std::size_t columns) const {
    return takes_more ? columns >= inputs.size() : columns == inputs.size();
  }
  // All that a header may hold.
  [[nodiscard]] Names headings() const;
};

struct Columns {
  std::vector<std::size_t> inputs;
  std::optional<std::size_t> label, tolerance;
  Names names;  // the headings of `inputs`, if they are the data's own and tell them apart
};

// `words` tells which columns of the first row hold text, and `place` is that row's.
Columns find_columns(const Names& header, const std::vector<bool>& words, const std::string& source,
                     const std::string& place, const WantedColumns& wanted, const Control& control);

}  // namespace weightscape
