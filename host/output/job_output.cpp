#include "host/output/job_output.hpp"

#include <algorithm>

#include "host/spelling.hpp"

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

}  // namespace

std::string changed_meaning(const Layout& first, const Layout& second) {
  const auto crosses = [&](std::int64_t version) {
    return (first.version < version) != (second.version < version);
  };
  if (const Field* numbers = first.field("attractor");
      crosses(2) && numbers != nullptr && numbers->inner.empty())
    return "attractors are numbered";
  const std::string kind = first.text_attribute("kind");
  if (!crosses(3) || (kind != "capacity" && kind != "recall")) return "";
  const Study study = parse_study(first.text_attribute("study"));
  const auto has = [&](const char* key, bool given) {
    return given || (kind == "capacity" && study.axis(key) != nullptr);
  };
  if (!study.memory) return "";
  if (has("memory.bits", study.memory->bits > 0)) return "weights are rounded";
  return kind == "capacity" && has("memory.mismatch", study.memory->mismatch > 0) ? "chips are counted" : "";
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

Recogniser result_recogniser(const Layout& layout, const Control& control) {
  const auto require_own = [&layout](const std::filesystem::path& path) {
    const Result existing(path);
    Names differences = job_differences(existing.layout(), layout);
    if (const Shard& shard = existing.layout().shard; shard != layout.shard) {
      differences.push_back(text("the shard ({}/{} there, {}/{} here)", shard.index, shard.count,
                                 layout.shard.index, layout.shard.count));
    }
    if (!differences.empty())
      refuse("{}: it holds another job, which differs in: {}.", existing.name(), joined(differences, "; "));
  };
  const auto pending = [&layout, &control](const std::filesystem::path& path) {
    const Result existing(path);
    const std::int64_t left = existing.pending();
    if (const std::string change = changed_meaning(existing.layout(), layout); left > 0 && !change.empty()) {
      refuse("{}: it was begun in format version {}, in which {} in another way, so it cannot be resumed.",
             existing.name(), existing.layout().version, change);
    }
    note_older_format(existing, layout, control);
    return left;
  };
  return {require_own, pending};
}

JobOutput::JobOutput(Destination destination, const Control& control)
    : destination_(std::move(destination)), control_(control) {
  if (!destination_.path.empty()) file_.emplace(destination_.path);
}

std::optional<std::int64_t> JobOutput::examine(const Recogniser& recogniser) {
  if (!file_ || !file_->exists()) return std::nullopt;
  std::optional<std::int64_t> pending;
  try {
    recogniser.require_own(file_->path());
    if (!destination_.restart) pending = recogniser.pending(file_->path());
  } catch (const InputError& foreign) {
    if (destination_.is_input)
      refuse("{} It is also the job's input, so choose another output.", foreign.what());
    if (!destination_.force) {
      refuse("{} The file exists: choose another output, or add {} to replace it.", foreign.what(),
             spelt::enabled("force"));
    }
  }
  file_->require_vacant(true);
  return pending;
}

void JobOutput::complete(const Recogniser& recogniser,
                         const std::function<void(std::optional<std::int64_t>)>& work) {
  const std::optional<std::int64_t> pending = examine(recogniser);
  if (pending == 0) return control_.note(text("{} is already finished", file_->path().string()));
  work(pending);
  if (file_) SnapshotFile::discard(*file_);
}

std::optional<Layout> JobOutput::complete_whole(const Layout& identity, const std::function<Layout()>& make) {
  std::optional<Layout> held;
  complete(result_recogniser(identity, control_), [&](std::optional<std::int64_t> /*pending*/) {
    Layout layout = make();
    layout.attributes.insert(identity.attributes.begin(), identity.attributes.end());
    if (file_) return publish_result(*file_, layout);
    held = std::move(layout);
  });
  return held;
}

Checkpoints JobOutput::checkpoints(std::string identity) const {
  return file_ ? Checkpoints(*file_, std::move(identity), destination_.restart) : Checkpoints();
}

void publish_result(const Output& output, const Layout& layout, Packing packing,
                    const std::function<void(const Hdf5File&)>& fill) {
  if (packing == Packing::contiguous) output.require_space(layout.file_bytes());
  output.publish([&](const std::filesystem::path& draft) {
    Hdf5File file = Hdf5File::create(draft, output.path());
    write_layout(file, layout, packing);
    if (fill) fill(file);
    file.close();
  });
}

}  // namespace weightscape
