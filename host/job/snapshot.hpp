#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "host/engine/control.hpp"
#include "host/file/output.hpp"

namespace weightscape {

// Named arrays that let a job go on from where it was. Threads may share it.
class Snapshot {
 public:
  [[nodiscard]] std::optional<std::vector<double>> find(const std::string& name) const;
  void keep(const std::string& name, std::vector<double> values);

  // The stored values, or else compute's, which are then kept.
  template <class Compute>
  std::vector<double> remember(const std::string& name, const Compute& compute) {
    if (auto known = find(name)) return *std::move(known);
    std::vector<double> values = compute();
    keep(name, values);
    return values;
  }

  // Whether anything was kept since this was last asked.
  bool take_change() { return changed_.exchange(false); }
  [[nodiscard]] std::string serialise() const;
  // Keeps all the arrays of a serialised snapshot.
  void absorb(const std::string& bytes);

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::vector<double>> arrays_;
  std::atomic<bool> changed_ = false;
};

// Keeps a snapshot in a hidden file beside an output, replaced atomically. It only saves time: without it a
// job works the same things out again.
class SnapshotFile {
 public:
  // Restores what a job of this identity left.
  SnapshotFile(const Output& output, std::shared_ptr<Snapshot> snapshot, std::string identity);
  static void discard(const Output& output);

  // Notes the snapshot's contents, unless saving them now would take a noticeable share of the time.
  void capture();
  // Lets the next capture go ahead, whatever it costs.
  void hurry() { not_before_ = {}; }
  [[nodiscard]] bool ready() const { return Clock::now() >= not_before_; }
  // Writes what was captured, or removes the file if the job is finished.
  void write(bool finished);

 private:
  const Output& output_;
  std::shared_ptr<Snapshot> snapshot_;
  std::string identity_;
  std::string captured_;
  Clock::time_point not_before_;
};

// Snapshots for a job that is sequential by nature, and whose output appears only at its end.
class Checkpoints {
 public:
  using Action = std::function<void()>;

  Checkpoints() = default;  // for a job without an output, which saves nothing
  Checkpoints(const Output& output, std::string identity, bool restart);

  [[nodiscard]] Snapshot& snapshot() const { return *snapshot_; }
  void save();
  // About once a second, calls keep to bring the snapshot up to date, and saves it.
  void save_if_due(const Action& keep);
  // Runs the work, and saves if it is stopped.
  void guard(const Action& keep, const Action& work);

 private:
  std::shared_ptr<Snapshot> snapshot_ = std::make_shared<Snapshot>();
  std::optional<SnapshotFile> file_;
  Clock::time_point saved_ = Clock::now();
};

}  // namespace weightscape
