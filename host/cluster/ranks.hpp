#pragma once

// One job on several ranks. Rank 0 alone touches the file. It computes too, and hands out tiles as the others
// ask for them.

#include "host/cluster/link.hpp"
#include "host/job/runner.hpp"

namespace weightscape {

// Rank 0's hold on the others. If it ends without leading them, they go home.
class Leader {
 public:
  explicit Leader(Link& link) : link_(link) {}
  ~Leader();
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;

  // As run_job. A rank that fails or is stopped ends the job for all.
  void run(const Job& job, Ledger& ledger, const Devices& devices, Control& control);

 private:
  Link& link_;
  bool started_ = false;
};

// Any other rank's part. Rank 0 reports its faults, so that there is one message and one exit status.
void follow(const Job& job, Link& link, const DeviceRequest& request, Control& control);

}  // namespace weightscape
