#pragma once

#include <weightscape/options.hpp>

#include "host/file/result.hpp"
#include "host/memory/storable.hpp"

namespace weightscape {

// Finds a map's storable cells and the largest box of them.
class StorageSet {
 public:
  // The settings may pin axes and change memory keys. Refuses a map that cannot answer the question.
  StorageSet(const Result& map, const Names& settings, const api::StorageSetOptions& options);

  // The attributes that tell this job from another.
  [[nodiscard]] const Layout& identity() const { return identity_; }
  [[nodiscard]] Workload workload() const;
  [[nodiscard]] Layout find(const Devices& devices, Control& control) const;

 private:
  void pin_axes(const Study& mapped);
  [[nodiscard]] std::int64_t cells() const;
  [[nodiscard]] Tile read_cells(const Names& datasets, Range cells) const;
  std::vector<std::uint8_t> judge_cells(const Devices& devices, Control& control) const;

  const Result& map_;
  Study study_;
  api::StorageSetOptions options_;
  StorageCriteria criteria_;
  std::vector<Axis> axes_;             // those that are inputs
  std::vector<std::int64_t> strides_;  // of those, in the map
  std::int64_t first_cell_ = 0;        // in the map, at the pinned values
  StorageTest test_;
  Layout identity_;
  std::vector<std::int64_t> counts_;    // of all the map's axes
  std::vector<std::uint8_t> statuses_;  // of all its cells, if it was refined
};

// The set's study with its box as the memory's; nothing if it has no box.
std::optional<Study> study_with_box(const Layout& set);

}  // namespace weightscape
