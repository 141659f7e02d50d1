#pragma once

#include "host/job/job.hpp"
#include "host/map/survey.hpp"
#include "host/orbit/receiver.hpp"
#include "kernels/spectrum/summary.hpp"

namespace weightscape {

struct StorageCriteria {
  double chaos_margin = 0;  // the largest exponent must be above this, beyond its error
  double sync_margin = 0;   // the largest conditional one must be below minus this, beyond its error
  bool frozen = false;      // the paper's test as well: no positive exponent at any frozen drive
};

// The map's datasets that the criteria need.
Names datasets_for(const StorageCriteria& criteria, const Layout& map);

// Decides whether networks can store a pattern: chaotic, and followed by a receiver.
class StorageTest {
 public:
  StorageTest(const Study& study, const StorageCriteria& criteria);

  [[nodiscard]] double receiver_cost() const { return receiver_.cost() * survey_.study().run.starts; }
  // From the map's values for these points of the study's parameters. Every start must pass.
  std::vector<std::uint8_t> judge(Device& device, const Tile& spectra, const PointSet& own,
                                  Control& control) const;
  // The share of random points in a box that pass, since periodic windows hide between a map's cells.
  // With `edges`, some of them lie on its faces and corners.
  double share_of_box(const Names& inputs, const std::vector<double>& low, const std::vector<double>& high,
                      int checks, bool edges, const Devices& devices, Control& control) const;

 private:
  Survey survey_;
  StorageCriteria criteria_;
  Resolution resolution_;
  ReceiverTest receiver_;
};

}  // namespace weightscape
