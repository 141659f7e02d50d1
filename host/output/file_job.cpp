#include "host/output/file_job.hpp"

#include "host/cluster/ranks.hpp"
#include "host/job/file_ledger.hpp"
#include "host/job/runner.hpp"

namespace weightscape {
namespace {

void fill_file(Job& job, Leader* leader, const Output& output, std::optional<std::int64_t> pending,
               const DeviceRequest& request, Control& control) {
  const std::string name = output.path().string();
  const std::int64_t items = job.layout.items();
  if (!pending) output.require_space(job.layout.file_bytes());
  const Devices devices = open_devices(request, job.workload(pending.value_or(items)), control);
  if (pending) {
    control.note(text("resuming {}: {} of {} {} are left", name, *pending, items, job.unit));
  } else {
    job.layout.attributes["device"] = describe(devices);
    SnapshotFile::discard(output);
    create_pending_result(output, job.layout, control);
  }
  FileLedger ledger(output, job.snapshot);
  try {
    if (leader == nullptr) run_job(job, ledger, devices, control);
    if (leader != nullptr) leader->run(job, ledger, devices, control);
  } catch (const Stopped&) {
    throw Stopped(text("stopped with {} of {} {} saved in {}. Run the same job again to go on.",
                       ledger.done(), items, job.unit, name));
  } catch (const OutputReplaced&) {
    throw;
  } catch (const std::exception& failure) {
    throw std::runtime_error(
        text("{}. {} keeps what was saved: run the same job again to go on.", failure.what(), name));
  }
}

void run_as_writer(Job& job, Leader* leader, const Destination& destination, const DeviceRequest& request,
                   Control& control) {
  JobOutput output(destination, control);
  output.complete(result_recogniser(job.layout, control), [&](std::optional<std::int64_t> pending) {
    fill_file(job, leader, output.file(), pending, request, control);
  });
}

}  // namespace

bool run_to_file(Job job, const Destination& destination, const DeviceRequest& request, Control& control) {
  if (destination.alone || !launcher_rank()) {
    run_as_writer(job, nullptr, destination, request, control);
    return true;
  }
  Link link(destination.path);
  if (link.rank() > 0) {
    follow(job, link, link.share_of(request), control);
    return false;
  }
  Leader leader(link);
  run_as_writer(job, &leader, destination, link.share_of(request), control);
  return true;
}

}  // namespace weightscape
