#include "host/cluster/link.hpp"

#include <dlfcn.h>
#include <sched.h>

#include <array>
#include <thread>

namespace weightscape {
namespace {

std::optional<double> variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return parse_number(value);
  }
  return std::nullopt;
}

const MpiCalls* load_plugin() {
  const std::filesystem::path path = std::filesystem::read_symlink("/proc/self/exe").parent_path() /
                                     "../lib/weightscape/libweightscape-mpi.so";
  // Open MPI's own plugins need its symbols to be global.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "weightscape_mpi_calls");
  if (entry == nullptr) {
    throw std::runtime_error(
        text("this job was started as several MPI ranks, but MPI cannot be loaded: {}. Build weightscape "
             "where MPI is installed, or use --shard.",
             dlerror()));
  }
  return reinterpret_cast<decltype(&weightscape_mpi_calls)>(entry)();
}

std::uint64_t allowed_cores() {
  std::array<cpu_set_t, 16> mask{};
  sched_getaffinity(0, sizeof mask, mask.data());
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(mask.data()), sizeof mask});
}

}  // namespace

std::optional<int> launcher_rank() {
  const std::optional<double> rank = variable({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
  const std::optional<double> ranks = variable({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  return rank && ranks.value_or(2) > 1 ? std::optional(static_cast<int>(*rank)) : std::nullopt;
}

Link::Link(const std::filesystem::path& output)
    : calls_(load_plugin()),
      place_(calls_->start(std::hash<std::string>()(output.string()), allowed_cores())) {}

DeviceRequest Link::share_of(DeviceRequest request) const {
  request.local_rank = place_.local_rank;
  request.local_ranks = place_.local_ranks;
  request.sharing_cores = place_.sharing_cores;
  return request;
}

void Link::send(int to, Tag tag, std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  calls_->send(to, static_cast<int>(tag), bytes.data(), bytes.size());
}

std::optional<Link::Message> Link::poll(std::optional<Tag> tag) {
  const std::scoped_lock lock(mutex_);
  int from = 0;
  int number = tag ? static_cast<int>(*tag) : -1;
  std::size_t size = 0;
  if (!calls_->probe(&from, &number, &size)) return std::nullopt;
  Message message{from, static_cast<Tag>(number), std::string(size, '\0')};
  calls_->receive(from, number, message.bytes.data(), size);
  return message;
}

Link::Message Link::wait(std::optional<Tag> tag) {
  using namespace std::chrono_literals;
  for (auto pause = 20us;; pause = std::min<std::chrono::microseconds>(2 * pause, 2ms)) {
    if (std::optional<Message> message = poll(tag)) return *std::move(message);
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace weightscape
