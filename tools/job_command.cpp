// What the commands whose output is a checkpoint have in common.

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "host/job/estimate.hpp"
#include "host/job/runner.hpp"
#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {
namespace {

constexpr double most_shards = 1e6;

Shard parse_shard(const std::string& shard) {
  const Names parts = split(shard, '/');
  const double index = parse_number(parts[0]).value_or(-1);
  const double count = parts.size() == 2 ? parse_number(parts[1]).value_or(0) : 0;
  if (!(index >= 0 && index < count && count <= most_shards) || index != std::floor(index) ||
      count != std::floor(count)) {
    refuse("--shard {}: write K/N, where K counts from 0 to N - 1 and N is at most {:.0f}.", shard,
           most_shards);
  }
  return {static_cast<std::int64_t>(index), static_cast<std::int64_t>(count)};
}

Report dry_run(const Job& job, Session& session) {
  const Devices devices = open_devices(session.devices, job.workload(), session.control);
  const TimeEstimate time = estimate_time(job, devices, session.control);
  const double bytes = job.layout.file_bytes();
  std::error_code absent;
  const std::filesystem::space_info disk = std::filesystem::space(
      std::filesystem::absolute(session.output.empty() ? "x" : session.output).parent_path(), absent);
  Report report;
  report.add(job.unit, job.layout.items());
  report.add("output_bytes", static_cast<std::int64_t>(std::min(bytes, 9e18)));
  report.add("output_size", readable_bytes(bytes));
  report.add("fits_on_disk", !absent && bytes <= static_cast<double>(disk.available));
  report.add("estimated_seconds", time.seconds);
  report.add("estimated_time", (time.at_least ? "over " : "about ") + readable_duration(time.seconds));
  report.add("device", describe(devices));
  report.add("workers", std::ssize(devices));
  return report;
}

}  // namespace

// A bare number is seconds. Slurm reads 1:30 as minutes and seconds, and people as hours and minutes.
double parse_duration(std::string_view option, const std::string& limit) {
  const auto fail = [&] {
    refuse("{} {}: write seconds, or 90s, 45m, 2h, 1h30m, 1d, or [D-]HH:MM:SS.", option, limit);
  };
  std::string rest = limit;
  if (std::ranges::count(rest, ':') == 2) {
    std::ranges::replace(rest, '-', 'd');
    rest[rest.find(':')] = 'h';
    rest[rest.find(':')] = 'm';
    rest += 's';
  } else if (parse_number(rest)) {
    rest += 's';
  }
  double seconds = 0;
  while (!rest.empty()) {
    const std::size_t end = rest.find_first_of("smhd");
    const double amount = parse_number(rest.substr(0, end)).value_or(-1);
    if (end == std::string::npos || !(amount >= 0)) fail();
    seconds += amount * std::map<char, double>{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}}.at(rest[end]);
    rest.erase(0, end + 1);
  }
  if (!(seconds > 0 && seconds < 1e9)) fail();
  return seconds;
}

Names Session::kept_datasets() const {
  Names names;
  for (const std::string& list : datasets) {
    for (const std::string& name : split(list, ',')) names.emplace_back(trimmed(name));
  }
  return names;
}

void Session::start_clock() {
  if (!time_limit.empty())
    control.deadline =
        Clock::now() + std::chrono::duration_cast<Clock::duration>(
                           std::chrono::duration<double>(parse_duration("--time-limit", time_limit)));
}

Argument datasets_option(Session& session) {
  return {"--datasets", "NAME,...", "Keep only these datasets (and the status)", &session.datasets};
}

Argument time_limit_option(Session& session) {
  return {"--time-limit", "TIME", "Stop with exit status 75 after this long: 90, 45m, 1h30m or 01:30:00",
          &session.time_limit};
}

std::vector<Argument> job_options(Session& session) {
  return {restart_option(session),
          time_limit_option(session),
          {"--shard", "K/N", "Compute part K of N, from 0, for `merge` to join", &session.shard},
          datasets_option(session),
          {"--dry-run", "", "Write nothing: print the size, and the time that a short trial suggests",
           &session.dry_run}};
}

Report run_without_file(const Job& job, Session& session) {
  if (job.layout.shard.count > 1) refuse("--shard: a part needs an output, for `merge` to read.");
  const double memory =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (job.layout.file_bytes() > 0.75 * memory)
    refuse("the result would take {}, which is too much to hold in memory. Give it an output.",
           readable_bytes(job.layout.file_bytes()));
  const Devices devices = open_devices(session.devices, job.workload(), session.control);
  Report report;
  report.contents = {job.layout, run_in_memory(job, devices, session.control)};
  report.contents->layout.attributes["device"] = describe(devices);
  return report;
}

Report run_job_command(Job job, Session& session) {
  const Clock::time_point start = Clock::now();
  if (!session.shard.empty()) {
    if (job.sequential || job.line > 1)
      refuse("--shard: each step of this job needs the one before, so it cannot be split.");
    job.layout.shard = parse_shard(session.shard);
  }
  job.layout.keep_only(session.kept_datasets());
  if (session.dry_run) return dry_run(job, session);
  if (session.output.empty() && session.embedded) return run_without_file(job, session);
  if (session.output.empty()) refuse("--output is required, unless this is a --dry-run.");
  if (!run_to_file(std::move(job), session.destination(), session.devices, session.control))
    return Report::none();
  Report report = summarise(Result(session.output));
  report.add("seconds", seconds_since(start));
  return report;
}

}  // namespace weightscape
