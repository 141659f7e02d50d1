#include "host/file/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <random>
#include <thread>

#include "host/error.hpp"
#include "host/spelling.hpp"

namespace weightscape {

namespace fs = std::filesystem;

namespace {

// Lets one job at a time compare and rename, since making a folder is atomic on every file system.
class Turn {
 public:
  explicit Turn(fs::path folder) : folder_(std::move(folder)) {
    // A turn takes a moment, so one that lasts for five seconds is a killed job's.
    for (int attempt = 0; attempt < 500 && mkdir(folder_.c_str(), 0777) != 0 && errno == EEXIST; ++attempt)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  ~Turn() { rmdir(folder_.c_str()); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  fs::path folder_;
};

}  // namespace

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
  const bool abandoned = fs::exists(beside("lock"), error);
  bool locked = false;
  // The last holder removes the lock's file, so the one that was opened may be gone once it is locked.
  do {
    lock_ = std::make_unique<PosixFile>(beside("lock"), O_RDWR | O_CREAT, path_);
    struct flock whole{};
    whole.l_type = F_WRLCK;
    locked = fcntl(lock_->descriptor(), F_OFD_SETLK, &whole) == 0;
    if (!locked && (errno == EAGAIN || errno == EACCES)) {
      throw std::runtime_error(
          text("{}: another job is writing it. Wait for that job, or choose another output.", path.string()));
    }
    // Any other failure is a file system without locks. Two jobs are still safe there: they can share a file
    // only if they compute the same thing, and then they write the same bytes to the same places.
  } while (locked && !lock_->is_at(beside("lock")));
  if (locked && abandoned) remove_drafts();
  if (exists()) original_ = std::make_unique<PosixFile>(target_, O_PATH, path_);
}

// A killed job's. If locks are local, one may be a running job's, which then fails and leaves the output to
// us.
void Output::remove_drafts() const {
  const std::string prefix = beside("draft").filename().string();
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(target_.parent_path(), ignored)) {
    if (entry.path().filename().string().starts_with(prefix)) fs::remove(entry.path(), ignored);
  }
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
    refuse("{}: the file exists. Choose another output, or add {} to replace it.", path_.string(),
           spelt::enabled("force"));
  may_replace_ = replace;
}

void Output::require_space(double bytes) const {
  const auto free = static_cast<double>(fs::space(target_.parent_path()).available);
  if (bytes > free) {
    refuse("{}: it would take {}, and the disk has {} free. Make the job smaller, or write it elsewhere.",
           path_.string(), readable_bytes(bytes), readable_bytes(free));
  }
}

void Output::move_into_place(const fs::path& draft) const {
  // A link fails if a file is there, or if the file system has no links.
  if (link(draft.c_str(), target_.c_str()) == 0) return;
  const Turn turn(beside("draft-turn"));
  if (exists() && !(may_replace_ && original_ && original_->is_at(target_))) {
    throw std::runtime_error(text(
        "{}: another job wrote it meanwhile, so this one has left it alone. Run it again.", path_.string()));
  }
  fs::rename(draft, target_);
}

void Output::publish(const std::function<void(const fs::path&)>& write, bool sync) const {
  std::random_device random;
  const fs::path draft = beside(text("draft-{:08x}{:08x}", random(), random()));
  std::error_code ignored;
  try {
    write(draft);
    if (sync) PosixFile(draft, O_RDONLY, path_).sync();
    move_into_place(draft);
  } catch (const std::system_error& failure) {
    if (!fs::remove(draft, ignored) && (failure.code().value() == ENOENT || failure.code().value() == ESTALE))
      throw std::runtime_error(
          text("{}: another job has taken it over, or its folder was removed.", path_.string()));
    throw;
  } catch (...) {
    fs::remove(draft, ignored);
    throw;
  }
  fs::remove(draft, ignored);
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
