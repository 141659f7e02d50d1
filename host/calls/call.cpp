#include "host/calls/call.hpp"

#include <unistd.h>

#include <algorithm>

#include "host/calls/summary.hpp"
#include "host/file/held.hpp"
#include "host/job/estimate.hpp"
#include "host/job/runner.hpp"
#include "host/output/file_job.hpp"
#include "host/spelling.hpp"

namespace weightscape {
namespace {

constexpr std::int64_t most_shards = 1000000;
constexpr double longest_time_limit = 1e9;

Shard checked_shard(const api::Shard& shard, const Job& job) {
  if (job.sequential || job.line > 1)
    refuse("{}: the parts of this job depend on each other, so it cannot be split.", spelt::option("shard"));
  if (shard.index < 0 || shard.index >= shard.count || shard.count > most_shards) {
    refuse("{}: there is no part {} of {}. K counts from 0 to N - 1, and N is at most {}.",
           spelt::option("shard"), shard.index, shard.count, most_shards);
  }
  return {shard.index, shard.count};
}

}  // namespace

void protect(const std::string& output, const Names& inputs) {
  for (const std::string& input : inputs) {
    if (std::error_code error; std::filesystem::equivalent(input, output, error))
      refuse("{}: this is an input of the job, so it cannot be its output. Choose another name.", output);
  }
}

void require_at_least(int least, std::string_view option, int value) {
  if (value < least) refuse("{}: it must be at least {}.", spelt::option(option, value), least);
}

Call::Call(api::Options options)
    : devices{options.device, options.threads},
      options_(std::move(options)),
      on_stop_(options_.stop, [this] { control.stop = true; }) {
  require_at_least(0, "threads", options_.threads);
  const std::chrono::duration<double> limit(options_.time_limit);
  if (!(limit.count() >= 0 && limit.count() < longest_time_limit))
    refuse("{}: it must be from 0 to {:.0f} seconds.", spelt::option("time_limit", limit.count()),
           longest_time_limit);
  if (limit.count() > 0) control.deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(limit);
  if (options_.note) control.note = options_.note;
  if (options_.progress) control.progress = options_.progress;
}

Destination Call::destination() const {
  return {options_.output, options_.force, options_.restart, !joins_ranks, output_is_input_};
}

void Call::protect(const Names& inputs) const { weightscape::protect(options_.output, inputs); }

Study Call::study(const api::Source& source) const {
  Study found = load_study(source, options_.set);
  protect(found.tables);
  return found;
}

Study Call::resumable_study(const api::Source& source) {
  if (options_.force || !is_result(source)) protect({source.path});
  std::error_code error;
  output_is_input_ = std::filesystem::equivalent(source.path, options_.output, error);
  return study(source);
}

api::Result Call::deliver(std::optional<Contents> contents) const {
  if (!contents) return {summarise(Result(options_.output), options_.output), options_.output};
  api::Summary brief = summarise(*contents);
  api::Result result = to_arrays(*std::move(contents));
  result.summary = brief.entries.empty() ? summarise(open_result(result), "") : std::move(brief);
  return result;
}

api::Result Call::run(Job job, const api::BatchOptions& batch) {
  const Clock::time_point start = Clock::now();
  if (batch.shard) job.layout.shard = checked_shard(*batch.shard, job);
  job.layout.keep_only(batch.datasets);
  if (batch.dry_run) return {dry_run(job)};
  if (options_.output.empty()) return deliver(run_without_file(job));
  if (!run_to_file(std::move(job), destination(), devices, control)) return {};  // another rank reports on it
  api::Result result = deliver({});
  result.summary.add("seconds", seconds_since(start));
  return result;
}

api::Summary Call::dry_run(const Job& job) {
  const Devices opened = open_devices(devices, job.workload(), control);
  const TimeEstimate time = estimate_time(job, opened, control);
  const double bytes = job.layout.file_bytes();
  std::error_code absent;
  const std::filesystem::space_info disk = std::filesystem::space(
      std::filesystem::absolute(options_.output.empty() ? "x" : options_.output).parent_path(), absent);
  api::Summary summary;
  summary.add(job.unit, job.layout.items());
  summary.add("output_bytes", static_cast<std::int64_t>(std::min(bytes, 9e18)));
  summary.add("output_size", readable_bytes(bytes));
  summary.add("fits_on_disk", !absent && bytes <= static_cast<double>(disk.available));
  summary.add("estimated_seconds", time.seconds);
  summary.add("estimated_time", (time.at_least ? "over " : "about ") + readable_duration(time.seconds));
  summary.add("device", describe(opened));
  summary.add("workers", std::ssize(opened));
  return summary;
}

Contents Call::run_without_file(const Job& job) {
  if (job.layout.shard.count > 1)
    refuse("{}: a part needs an output, for {} to read.", spelt::option("shard"), spelt::job("merge"));
  const double memory =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (job.layout.file_bytes() > 0.75 * memory)
    refuse("the result would take {}, which is too much to hold in memory. Give it an output.",
           readable_bytes(job.layout.file_bytes()));
  const Devices opened = open_devices(devices, job.workload(), control);
  Contents contents{job.layout, run_in_memory(job, opened, control)};
  contents.layout.attributes["device"] = describe(opened);
  return contents;
}

}  // namespace weightscape
