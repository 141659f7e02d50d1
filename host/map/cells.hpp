#pragma once

#include "host/file/layout.hpp"
#include "host/orbit/receiver.hpp"
#include "host/spectrum/spectra.hpp"

namespace weightscape {

// What a map holds for one network from one start: its spectra, and whatever else the study's tables ask for.
class CellEngine {
 public:
  explicit CellEngine(const Study& study);

  [[nodiscard]] const SpectrumEngine& spectra() const { return spectra_; }
  // Rough operations for one point.
  [[nodiscard]] double cost() const;
  // Adds its fields, with the status last.
  void describe(Layout& layout) const;
  // The tile also has `last_state`.
  Tile compute(Device& device, const PointSet& points, Control& control) const;

 private:
  void add_frozen(Tile& tile, Device& device, const PointSet& points, Control& control) const;
  void add_synchrony(Tile& tile, Device& device, const PointSet& points, Control& control) const;

  RunSpec run_;
  SpectrumEngine spectra_;
  std::optional<ReceiverTrials> receiver_;
};

}  // namespace weightscape
