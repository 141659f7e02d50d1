#include "host/output/file_job.hpp"

#include <algorithm>

#include "host/cluster/ranks.hpp"
#include "host/file/result.hpp"
#include "host/job/file_ledger.hpp"
#include "host/job/runner.hpp"

namespace weightscape {
namespace {

// Those that a file of this format would have.
Names field_names(const Layout& layout, std::int64_t version) {
  Names names;
  for (const Field& field : layout.fields) {
    if (field.since <= version) names.push_back(field.name);
  }
  std::ranges::sort(names);
  return names;
}

void note_older_format(const Result& existing, const Layout& layout, const Control& control) {
  Names lacking;
  for (const Field& field : layout.fields) {
    if (existing.layout().field(field.name) == nullptr) lacking.push_back(field.name);
  }
  if (lacking.empty()) return;
  control.note(text("{} was begun in format version {}, so it lacks {}. A new output would have all",
                    existing.name(), existing.layout().version, joined(lacking)));
}

// How many items the file there lacks, or nothing if it must be created. Refuses to lose another job's file.
std::optional<std::int64_t> pending_in(Output& output, const Layout& layout, const Destination& destination,
                                       const Control& control) {
  if (!output.exists()) return std::nullopt;
  const std::string name = output.path().string();
  try {
    const Result existing(output.path());
    Names differences = job_differences(existing.layout(), layout);
    if (const Shard& shard = existing.layout().shard; shard != layout.shard) {
      differences.push_back(text("the shard ({}/{} there, {}/{} here)", shard.index, shard.count,
                                 layout.shard.index, layout.shard.count));
    }
    if (!differences.empty())
      refuse("{}: it holds another job, which differs in: {}.", name, joined(differences, "; "));
    if (!destination.restart) {
      const std::int64_t pending = existing.pending();
      if (pending > 0 && number_attractors_differently(existing.layout(), layout))
        refuse(
            "{}: it was begun in format version 1, which numbered attractors in another way, so it cannot be "
            "resumed.",
            name);
      note_older_format(existing, layout, control);
      return pending;
    }
  } catch (const InputError& foreign) {
    if (destination.is_input)
      refuse("{} It is also the command's input, so choose another output.", foreign.what());
    if (!destination.force)
      refuse("{} The file exists: choose another output, or add --force to replace it.", foreign.what());
  }
  output.require_vacant(true);
  return std::nullopt;
}

void note_finished(const Output& output, const Control& control) {
  control.note(text("{} is already finished", output.path().string()));
}

void run_as_writer(Job& job, Leader* leader, const Destination& destination, const DeviceRequest& request,
                   Control& control) {
  Output output(destination.path);
  const std::string name = destination.path.string();
  const std::int64_t items = job.layout.items();
  const std::optional<std::int64_t> pending = pending_in(output, job.layout, destination, control);
  if (pending == 0) {
    note_finished(output, control);
    return;
  }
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
    throw Stopped(text("stopped with {} of {} {} saved in {}. Run the same command again to go on.",
                       ledger.done(), items, job.unit, name));
  } catch (const OutputReplaced&) {
    throw;
  } catch (const std::exception& failure) {
    throw std::runtime_error(
        text("{}. {} keeps what was saved: run the same command again to go on.", failure.what(), name));
  }
}

}  // namespace

bool number_attractors_differently(const Layout& first, const Layout& second) {
  const Field* numbers = first.field("attractor");
  return numbers != nullptr && numbers->inner.empty() && (first.version == 1) != (second.version == 1);
}

Names job_differences(const Layout& there, const Layout& here) {
  if (there.text_attribute("kind") != here.text_attribute("kind")) {
    return {text("its kind ({} there, {} here)", there.text_attribute("kind"), here.text_attribute("kind"))};
  }
  Names differences;
  if (there.text_attribute("study") != here.text_attribute("study")) {
    differences = study_differences(there.text_attribute("study"), here.text_attribute("study"));
  }
  Attributes all = there.attributes;
  all.insert(here.attributes.begin(), here.attributes.end());
  for (const auto& [name, value] : all) {
    if (there.version < here.version && !there.attributes.contains(name)) continue;  // not yet recorded then
    if (name.starts_with(given_prefix) && there.text_attribute(name) != here.text_attribute(name))
      differences.push_back("the " + name.substr(given_prefix.size()));
  }
  const std::int64_t version = std::min(there.version, here.version);
  if (const Names kept = field_names(there, version);
      differences.empty() && kept != field_names(here, version))
    differences.push_back(text("the datasets kept ({} there)", joined(kept)));
  for (const Field& field : here.fields) {
    const Field* stored = there.field(field.name);
    if (differences.empty() && stored != nullptr && stored->type != field.type)
      differences.push_back("the type of " + field.name);
  }
  return differences;
}

bool is_finished(Output& output, const Layout& layout, const Destination& destination,
                 const Control& control) {
  const std::optional<std::int64_t> pending = pending_in(output, layout, destination, control);
  if (pending == 0) note_finished(output, control);
  if (pending > 0) output.require_vacant(true);  // the same job, but less of it
  return pending == 0;
}

void write_once(Output& output, const Layout& identity, const Destination& destination, Control& control,
                const std::function<Layout()>& make) {
  if (is_finished(output, identity, destination, control)) return;
  publish_result(output, make());
}

void publish_result(const Output& output, const Layout& layout) {
  output.require_space(layout.file_bytes());
  output.publish([&](const std::filesystem::path& draft) {
    Hdf5File file = Hdf5File::create(draft, output.path());
    write_layout(file, layout, Storage::contiguous);
    file.close();
  });
}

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
