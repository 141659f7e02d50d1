// Preloaded into the program by tests, to stand in for a disk that fills and a file system without locks.

#include <dlfcn.h>
#include <sys/types.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

namespace {

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int fail(int cause) {
  errno = cause;
  return -1;
}

}  // namespace

extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  static std::atomic<long> written = 0;
  const char* room = std::getenv("FAULT_DISK_BYTES");
  written += static_cast<long>(size);
  if (room != nullptr && written > std::atol(room)) return fail(ENOSPC);
  return real<decltype(pwrite)>("pwrite")(file, bytes, size, offset);
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off_t offset) {
  return pwrite(file, bytes, size, offset);
}

int flock(int file, int operation) {
  return std::getenv("FAULT_NO_LOCKS") != nullptr ? fail(ENOLCK)
                                                  : real<decltype(flock)>("flock")(file, operation);
}

int fcntl(int file, int command, void* argument) {
  constexpr int set_open_file_lock = 37;
  if (std::getenv("FAULT_NO_LOCKS") != nullptr && command == set_open_file_lock) return fail(ENOLCK);
  return real<decltype(fcntl)>("fcntl")(file, command, argument);
}
}
