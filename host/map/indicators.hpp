#pragma once

#include "host/file/layout.hpp"
#include "host/orbit/orbits.hpp"
#include "host/orbit/tangent_frame.hpp"
#include "kernels/spectrum/summary.hpp"

namespace weightscape {

// What run.gali and run.covariant add to a cell. Each takes a run of its own, in double precision.
class Indicators {
 public:
  // With the states it keeps the covariant vectors, and gives the states of the run that they belong to.
  Indicators(const Study& study, bool keeps_states);

  // Rough operations for one point.
  [[nodiscard]] double cost() const {
    return (gali_ ? gali_->cost() : 0) + (covariant_ ? 4 * covariant_->cost() : 0);
  }
  void describe(Layout& layout) const;
  // The tile has the points' spectra.
  void add(Tile& tile, Device& device, const PointSet& points, Control& control) const;

 private:
  void add_gali(Tile& tile, Device& device, const PointSet& points, Control& control) const;
  void add_covariant(Tile& tile, Device& device, const PointSet& points, Control& control) const;
  // Goes back along one orbit's variables, and returns the least angle. States and vectors may be empty.
  double walk_back(std::span<const double> record, int unstable, int stable, std::span<double> states,
                   std::span<double> vectors) const;

  RunSpec run_;
  bool keeps_states_;
  Resolution resolution_;
  TangentFrame gali_frame_, covariant_frame_;
  std::optional<OrbitEngine> gali_, covariant_;
};

}  // namespace weightscape
