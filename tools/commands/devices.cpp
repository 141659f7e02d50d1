#include "tools/command.hpp"

namespace weightscape {

Command devices_command(Session& /*session*/) {
  const auto run = [] {
    Report report{calls::devices()};
    report.exit_status = report.summary.at<Names>("failed_self_check").empty() ? 0 : 1;
    return report;
  };
  return {"devices",
          "What can compute here, each with a self-check",
          "Each name that it prints, up to any bracket, is a value for --device. The exit status is 1 if a "
          "check fails.",
          {},
          run};
}

}  // namespace weightscape
