#pragma once

// Where the prototypes of a lattice lie. Its units are numbered with the last input fastest.

#include "host/bank/levels.hpp"

namespace weightscape {

// A count of prototypes for each input.
using Lattice = std::vector<std::int64_t>;

class LatticeBox {
 public:
  explicit LatticeBox(const Study& study) : box_(*study.memory), levels_(input_levels(study)) {}

  // Whether the box has a level for each row.
  [[nodiscard]] bool fits(const Lattice& lattice) const;
  // The values along each input. They are the centres of equal cells of the box, or else equally many levels
  // apart, where it has levels and enough of them.
  [[nodiscard]] std::vector<std::vector<double>> rows(const Lattice& lattice) const;
  [[nodiscard]] PointSet points(const Lattice& lattice) const;

 private:
  // The numbers k of one input's levels within the box.
  [[nodiscard]] Range levels_within(std::size_t input) const;

  MemorySpec box_;
  std::vector<Levels> levels_;
};

// Appends the prototype of a unit, from LatticeBox::rows.
void add_prototype(PointSet& points, const std::vector<std::vector<double>>& rows, std::int64_t unit);

// The units of a lattice that are nearest to any one of them, by their rows.
class Neighbours {
 public:
  // The lattice must have at least so many units.
  Neighbours(const Lattice& lattice, std::int64_t count);

  // Appends exactly that many, the unit itself first. In a corner it may come again in the last places.
  void append(std::int64_t unit, std::vector<std::int64_t>& units) const;

 private:
  Lattice lattice_;
  std::int64_t count_;
  std::vector<std::int64_t> offsets_;  // by rising length; a value for each input
};

}  // namespace weightscape
