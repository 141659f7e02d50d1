#pragma once

// The state of one launch as it runs.

#include <algorithm>

#include "tests/ptxsim/memory.hpp"

namespace ptxsim {

struct Settings {
  Settings() {
    const auto value = [](const char* name, std::initializer_list<std::string_view> choices) {
      const char* given = std::getenv(name);
      const auto* found = given == nullptr ? choices.begin() : std::ranges::find(choices, given);
      if (found == choices.end()) fail(cudaErrorInvalidValue, name, " cannot be ", given);
      return *found;
    };
    const std::string_view order = value("PTXSIM_ORDER", {"lockstep", "forward", "reverse"});
    const std::string_view races = value("PTXSIM_RACES", {"fail", "warn", "ignore"});
    lockstep = order == "lockstep";
    reverse = order == "reverse";
    seeks_races = races != "ignore";
    races_fail = races == "fail";
  }
  bool lockstep, reverse, seeks_races, races_fail;
  bool counts = std::getenv("PTXSIM_COUNTS") != nullptr;
};

// Rises at each launch, block and barrier, so that no history has to be cleared.
inline i64 now = 0;

struct Warp {
  Register* r;
  int first_thread;
  Lanes present, live, at_block_barrier, at_collective;
  int pc[warp_size];
  i64 known[warp_size][warp_size];  // [a][b]: what lane b did before this time is ordered before lane a
};

class Machine {
 public:
  explicit Machine(const Launch& launch);
  void run();

 private:
  struct Location {
    Space space;
    std::byte* data;
    History* history;  // null where no other thread can write
  };

  // execute.cpp
  [[nodiscard]] std::string located(const std::string& message) const;
  void start_block();
  void run_block();
  bool pass_block_barrier();
  void run_warp(Warp& w);
  void run_together(Warp& w, Lanes lanes, int pc, int limit);
  void transfer(Warp& w, const Op& op, Lanes on, int pc);
  // collectives.cpp
  void complete_collectives(Warp& w);
  // access.cpp
  std::byte* frame(const Warp& w, int lane);
  Location locate(const Warp& w, const Op& op, int lane, u64 address, u64 bytes);
  void access(Warp& w, const Op& op, Lanes on);
  // races.cpp
  void order_lanes(Warp& w, Lanes members) const;
  [[nodiscard]] bool ordered(const Warp& w, Access earlier, const History& history) const;
  void record(const Warp& w, History& history, Access mine, const Op& op, bool changed);
  [[gnu::cold]] void report_race(Access earlier, int earlier_op, const char* what);
  // counts.cpp
  void count(Cost cost, Lanes lanes);
  void count_access(const Op& op, const Lanes (&in_space)[6], const u64 (&places)[warp_size], int bytes);

  const Settings settings_;
  const Launch& launch_;
  Program& program_;
  Op* code_;
  int threads_;
  std::vector<Warp> warps_;
  std::size_t dynamic_start_;
  std::vector<std::byte> shared_;
  std::vector<History> shared_history_;
  std::vector<std::byte> local_;
  i64 launch_time_ = 0, block_time_ = 0, barrier_time_ = 0;
  u64 block_ = 0;
  int thread_ = 0;
  const Op* op_ = nullptr;
};

}  // namespace ptxsim
