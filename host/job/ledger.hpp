#pragma once

#include <mutex>
#include <optional>

#include "host/file/layout.hpp"

namespace weightscape {

// A worker's wish for its next tile.
struct Demand {
  std::int64_t items = 1;
  std::int64_t least = 1;  // fewer would be less efficient, but are better than an idle worker
  std::int64_t granule = 1;
  std::int64_t workers = 1;  // who share what is left

  std::int64_t most = 1;   // more would take too much memory
  std::int64_t floor = 1;  // fewer would take as long, so no tile is made smaller, nor left over

  // Tiles shrink towards the end, so that all workers finish together.
  [[nodiscard]] std::int64_t size(std::int64_t left) const;
};

// Hands out the items that are left, and keeps their results. take and give are called from many threads.
class Ledger {
 public:
  virtual ~Ledger() = default;

  virtual std::optional<Range> take(const Demand& demand) = 0;
  virtual void give(Range range, Tile tile) = 0;
  // Makes what was given safe from a crash.
  virtual void checkpoint() {}
  [[nodiscard]] virtual std::int64_t done() const = 0;
};

// Keeps the results in memory.
class MemoryLedger final : public Ledger {
 public:
  explicit MemoryLedger(const Layout& layout);

  std::optional<Range> take(const Demand& demand) override;
  void give(Range range, Tile tile) override;
  [[nodiscard]] std::int64_t done() const override;
  Tile release() { return std::move(all_); }

 private:
  std::int64_t items_;
  mutable std::mutex mutex_;
  std::int64_t next_ = 0, done_ = 0;
  Tile all_;
};

}  // namespace weightscape
