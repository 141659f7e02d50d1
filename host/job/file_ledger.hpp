#pragma once

#include "host/engine/control.hpp"
#include "host/file/output.hpp"
#include "host/job/ledger.hpp"
#include "host/job/snapshot.hpp"

namespace weightscape {

// Creates a result in which every item is pending.
void create_pending_result(const Output& output, const Layout& layout, const Control& control);

class OutputReplaced : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A result file as its own checkpoint. HDF5 is not safe from a crash while its metadata changes, so none
// does: every dataset has its place from the start, and values are written straight to it. An item's status
// follows only once its values are on the disk.
class FileLedger final : public Ledger {
 public:
  // It restores the snapshot, if there is one, and keeps it up to date.
  FileLedger(const Output& output, std::shared_ptr<Snapshot> snapshot);

  std::optional<Range> take(const Demand& demand) override;
  void give(Range range, Tile tile) override;
  void checkpoint() override;
  [[nodiscard]] std::int64_t done() const override { return done_; }

 private:
  struct Place {
    std::int64_t offset, item_bytes;
  };

  void require_in_place() const;
  void save_statuses(const std::vector<std::pair<std::int64_t, Column>>& statuses) const;

  std::filesystem::path path_;
  PosixFile file_;
  std::optional<SnapshotFile> snapshot_file_;
  std::map<std::string, Place> places_;  // of all fields but the status
  std::int64_t status_offset_ = 0;
  std::int64_t items_ = 0;
  std::atomic<std::int64_t> done_ = 0;

  std::mutex mutex_;
  std::int64_t cursor_ = 0, untaken_ = 0;
  std::vector<std::pair<std::int64_t, Column>> unsaved_statuses_;
};

}  // namespace weightscape
