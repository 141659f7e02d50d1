#pragma once

#include <filesystem>
#include <mutex>
#include <optional>

#include "host/cluster/mpi_plugin.hpp"
#include "host/device/devices.hpp"

namespace weightscape {

// This process's rank, if mpirun or srun started it as one of several with MPI.
std::optional<int> launcher_rank();

// Messages among the ranks that write one output. Threads may share it. A process makes at most one.
class Link {
 public:
  // A rank ends with one of the last three.
  enum class Tag : std::uint8_t {
    start,
    take,
    range,
    give,
    snapshot,
    stop,
    leave,
    leave_stopped,
    leave_failed
  };

  struct Message {
    int from;
    Tag tag;
    std::string bytes;
  };

  // Throws if MPI does not know the other processes that the launcher started.
  explicit Link(const std::filesystem::path& output);
  ~Link() { calls_->finish(); }
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  [[nodiscard]] int rank() const { return place_.rank; }
  [[nodiscard]] int ranks() const { return place_.ranks; }
  // The request, narrowed to this rank's share of its machine. Every rank must ask, once.
  [[nodiscard]] DeviceRequest share_of(DeviceRequest request) const;
  // What to tell the user if mpirun's binding leaves cores of this machine idle; else nothing.
  [[nodiscard]] const std::string& binding_advice() const { return binding_advice_; }

  void send(int to, Tag tag, std::string_view bytes = {});
  std::optional<Message> poll(std::optional<Tag> tag = {});
  // It sleeps between polls, since MPI's own wait would spin on a core that could compute.
  Message wait(std::optional<Tag> tag = {});

 private:
  const MpiCalls* calls_;
  MpiPlace place_{};
  int sharing_cores_ = 1;
  std::string binding_advice_;
  std::mutex mutex_;
};

}  // namespace weightscape
