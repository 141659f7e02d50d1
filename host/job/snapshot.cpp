#include "host/job/snapshot.hpp"

#include <fcntl.h>

#include <fstream>
#include <sstream>

#include "host/file/layout.hpp"

namespace weightscape {

std::optional<std::vector<double>> Snapshot::find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = arrays_.find(name);
  return found == arrays_.end() ? std::nullopt : std::optional(found->second);
}

void Snapshot::keep(const std::string& name, std::vector<double> values) {
  const std::scoped_lock lock(mutex_);
  arrays_[name] = std::move(values);
  changed_ = true;
}

// For each array: a line with its name, a line with its length, and its bytes.
std::string Snapshot::serialise() const {
  const std::scoped_lock lock(mutex_);
  std::string bytes;
  for (const auto& [name, values] : arrays_) {
    bytes += text("{}\n{}\n", name, values.size());
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
  }
  return bytes;
}

void Snapshot::absorb(const std::string& bytes) {
  std::istringstream stream(bytes);
  std::size_t length = 0;
  for (std::string name; std::getline(stream, name) && stream >> length && stream.ignore();) {
    std::vector<double> values(length);
    stream.read(reinterpret_cast<char*>(values.data()),
                static_cast<std::streamsize>(length * sizeof(double)));
    keep(name, std::move(values));
  }
}

// The file starts with a line that holds a digest of the identity and the rest.
SnapshotFile::SnapshotFile(const Output& output, std::shared_ptr<Snapshot> snapshot, std::string identity)
    : output_(output), snapshot_(std::move(snapshot)), identity_(std::move(identity) + WEIGHTSCAPE_VERSION) {
  std::ifstream file(output.beside("snapshot"), std::ios::binary);
  std::string digest;
  std::stringstream rest;
  if (std::getline(file, digest) && rest << file.rdbuf() &&
      digest == Digest().add(identity_).add(rest.str()).hex())
    snapshot_->absorb(rest.str());
}

void SnapshotFile::discard(const Output& output) {
  for (const char* role : {"snapshot", "snapshot-draft"}) std::filesystem::remove(output.beside(role));
}

void SnapshotFile::capture() {
  if (ready() && snapshot_->take_change()) captured_ = snapshot_->serialise();
}

void SnapshotFile::write(bool finished) {
  if (finished) discard(output_);
  if (finished || captured_.empty()) return;
  const Clock::time_point start = Clock::now();
  const std::string digest = Digest().add(identity_).add(captured_).hex() + "\n";
  const PosixFile draft(output_.beside("snapshot-draft"), O_WRONLY | O_CREAT | O_TRUNC, output_.path());
  draft.write(std::as_bytes(std::span(digest)), 0);
  draft.write(std::as_bytes(std::span(captured_)), std::ssize(digest));
  draft.sync();
  std::error_code lost_race;  // to a second job, where there are no locks
  std::filesystem::rename(output_.beside("snapshot-draft"), output_.beside("snapshot"), lost_race);
  if (captured_.size() > (1U << 20U)) not_before_ = Clock::now() + 50 * (Clock::now() - start);
  captured_.clear();
}

Checkpoints::Checkpoints(const Output& output, std::string identity, bool restart) {
  if (restart) SnapshotFile::discard(output);
  file_.emplace(output, snapshot_, std::move(identity));
}

void Checkpoints::save() {
  if (!file_) return;
  file_->hurry();
  file_->capture();
  file_->write(false);
  saved_ = Clock::now();
}

void Checkpoints::save_if_due(const Action& keep) {
  if (!file_ || seconds_since(saved_) < 1 || !file_->ready()) return;
  keep();
  save();
}

void Checkpoints::guard(const Action& keep, const Action& work) {
  try {
    work();
  } catch (const Stopped&) {
    if (!file_) throw;
    keep();
    save();
    throw Stopped("stopped, with its progress saved. Run the same job again to go on.");
  }
}

}  // namespace weightscape
