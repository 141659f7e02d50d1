#include "host/file/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "host/error.hpp"

namespace weightscape {

namespace fs = std::filesystem;

Output::Output(const fs::path& path) : path_(path) {
  std::error_code error;
  target_ = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error || !target_.has_filename()) refuse("'{}' cannot name an output file.", path.string());
  if (exists() && !fs::is_regular_file(target_))
    refuse("{}: this is not a regular file. Choose another output.", path.string());
  if (access(target_.parent_path().c_str(), W_OK | X_OK) != 0) {
    refuse("{}: cannot write in the folder {}: {}.", path.string(), target_.parent_path().string(),
           std::strerror(errno));
  }
  // The last holder removes the lock's file, so the one that was opened may be gone once it is locked.
  do {
    lock_ = std::make_unique<PosixFile>(beside("lock"), O_RDWR | O_CREAT, path_);
    struct flock whole{};
    whole.l_type = F_WRLCK;
    locked_ = fcntl(lock_->descriptor(), F_OFD_SETLK, &whole) == 0;
    if (!locked_ && (errno == EAGAIN || errno == EACCES)) {
      throw std::runtime_error(
          text("{}: another job is writing it. Wait for that job, or choose another output.", path.string()));
    }
    // Any other failure is a file system without locks. Two jobs are still safe there: they can share a file
    // only if they compute the same thing, and then they write the same bytes to the same places.
  } while (locked_ && !lock_->is_at(beside("lock")));
  if (locked_) fs::remove(beside("draft"), error);  // a killed job's
}

Output::~Output() {
  std::error_code ignored;
  fs::remove(beside("lock"), ignored);
}

fs::path Output::beside(const std::string& role) const {
  const std::string name = target_.filename().string();
  // Room for the suffix within the longest name that file systems allow.
  const std::string stem = name.size() <= 200 ? name : text("{:x}", std::hash<std::string>()(name));
  return target_.parent_path() / text(".{}.weightscape-{}", stem, role);
}

bool Output::exists() const { return fs::exists(target_); }

void Output::require_vacant(bool replace) {
  if (exists() && !replace)
    refuse("{}: the file exists. Choose another output, or add --force to replace it.", path_.string());
  may_replace_ = replace;
}

void Output::require_space(double bytes) const {
  const auto free = static_cast<double>(fs::space(target_.parent_path()).available);
  if (bytes > free) {
    refuse("{}: it would take {}, and the disk has {} free. Make the job smaller, or write it elsewhere.",
           path_.string(), readable_bytes(bytes), readable_bytes(free));
  }
}

void Output::publish(const std::function<void(const fs::path&)>& write, bool sync) const {
  const fs::path draft = beside(locked_ ? "draft" : text("draft-{:x}", std::random_device()()));
  try {
    write(draft);
    if (sync) PosixFile(draft, O_RDONLY, path_).sync();
    // A link fails if a file has appeared meanwhile. Where there are no links, look first.
    if (may_replace_ || link(draft.c_str(), target_.c_str()) != 0) {
      if (!may_replace_ && exists())
        throw std::runtime_error(text("{}: another job created it meanwhile.", path_.string()));
      fs::rename(draft, target_);
    }
    fs::remove(draft);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

void Output::publish_text(const std::string& contents, bool replace) {
  if (exists() && fs::file_size(target_) == contents.size()) {
    std::string there(contents.size(), ' ');
    PosixFile(target_, O_RDONLY, path_).read(std::as_writable_bytes(std::span(there)), 0);
    if (there == contents) return;
  }
  require_vacant(replace);
  publish([&](const fs::path& draft) {
    PosixFile(draft, O_WRONLY | O_CREAT | O_TRUNC, path_).write(std::as_bytes(std::span(contents)), 0);
  });
}

}  // namespace weightscape
