#pragma once

#include "host/device/devices.hpp"
#include "host/file/layout.hpp"
#include "host/job/snapshot.hpp"

namespace weightscape {

// The numbers, in the whole job, of the items of a tile.
struct Items {
  Range range;
  Shard shard;

  [[nodiscard]] std::size_t size() const { return range.count; }
  std::int64_t operator[](std::int64_t i) const { return shard.item(range.first + i); }
};

// Work that falls into independent items: a map's cells, a recall's patterns, a sweep's conditions. An item's
// values must not depend on the tile that it is in. Threads, resuming, shards and MPI rest on that alone.
struct Job {
  Layout layout;
  std::string unit;      // what the items are called
  double item_cost = 1;  // rough operations
  bool single = false;   // the precision
  // Tiles should hold a multiple of this many items.
  std::function<std::int64_t(const Device&)> granule = [](const Device& /*device*/) { return 1; };
  // How many networks an item keeps busy.
  std::int64_t networks_per_item = 1;
  double scratch_bytes = 0;  // what an item needs besides its values
  // Smaller tiles would repeat too much work.
  std::int64_t least_items = 1;
  // Called from many threads, each with its own device.
  std::function<Tile(Device&, const Items&, Control&)> compute;
  // In its place, for items that are each a large task, or that follow from one another: it is called for one
  // tile at a time, in order, with all the devices.
  std::function<Tile(const Devices&, const Items&, Control&)> compute_in_turn;
  bool one_at_a_time = false;  // a tile is one item, and its cost is only a guess
  bool sequential = false;     // each item needs the one before
  std::int64_t line = 1;       // so many items in a row are computed together, whichever are asked for
  // What such a job has worked out besides its finished items. It is saved with each checkpoint.
  std::shared_ptr<Snapshot> snapshot;

  [[nodiscard]] double threads_per_item() const {
    return static_cast<double>(networks_per_item) / static_cast<double>(line);
  }
  [[nodiscard]] Workload workload(std::int64_t items) const {
    const auto count = static_cast<double>(items);
    return {item_cost * count, threads_per_item() * (sequential ? 1 : count), single};
  }
  [[nodiscard]] Workload workload() const { return workload(layout.items()); }
};

}  // namespace weightscape
