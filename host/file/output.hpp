#pragma once

#include <functional>
#include <memory>

#include "host/file/posix_file.hpp"

namespace weightscape {

// The claim on a path that a job will write. It keeps other jobs out with a lock beside the file, which
// readers never meet. The file appears whole or not at all. Locks may not reach other machines, so it also
// replaces only the file that was there at the start: claim a file before reading it to add to it.
class Output {
 public:
  // Refuses a path that cannot be written, or that another job holds.
  explicit Output(const std::filesystem::path& path);
  ~Output();
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool exists() const;
  // Refuses if a file is there, unless it may be replaced.
  void require_vacant(bool replace);
  void require_space(double bytes) const;

  // Calls write with another name, and then moves that file into place.
  // It is on the disk by then, unless `write` has seen to the part that matters.
  void publish(const std::function<void(const std::filesystem::path&)>& write, bool sync = true) const;
  // The same for text. A file that already holds it is not in the way.
  void publish_text(const std::string& contents, bool replace);
  // A hidden file of ours, in the same folder.
  [[nodiscard]] std::filesystem::path beside(const std::string& role) const;

 private:
  void remove_drafts() const;
  void move_into_place(const std::filesystem::path& draft) const;

  std::filesystem::path path_, target_;  // as given, and with links followed
  std::unique_ptr<PosixFile> lock_;
  std::unique_ptr<PosixFile> original_;  // held open, so that no other file can get its number
  bool may_replace_ = false;
};

}  // namespace weightscape
