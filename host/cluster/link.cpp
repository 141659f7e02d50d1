#include "host/cluster/link.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <thread>

#include "host/device/cores.hpp"
#include "host/spelling.hpp"
#include "kernels/cuda/cuda_device.hpp"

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
             "where MPI is installed, or use {}.",
             dlerror(), spelt::option("shard")));
  }
  return reinterpret_cast<decltype(&weightscape_mpi_calls)>(entry)();
}

std::optional<double> launcher_ranks() {
  return variable({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
}

std::uint64_t hash_of(const std::string& value) { return std::hash<std::string>()(value); }

}  // namespace

std::optional<int> launcher_rank() {
  const std::optional<double> rank = variable({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
  return rank && launcher_ranks().value_or(2) > 1 ? std::optional(static_cast<int>(*rank)) : std::nullopt;
}

Link::Link(const std::filesystem::path& output) : calls_(load_plugin()) {
  const double launched = launcher_ranks().value_or(1);  // before MPI changes the environment
  const bool under_mpirun = variable({"OMPI_COMM_WORLD_RANK"}).has_value();
  int all = 0;
  place_ = calls_->start(hash_of(output.string()), &all);
  if (all == 1 && launched > 1) {
    calls_->finish();
    throw std::runtime_error(text(
        "the launcher started {} ranks, but MPI finds this one alone, so the launcher's PMI does not match "
        "the MPI that weightscape was built with. Use that MPI's mpirun, or another of `srun --mpi=list`. "
        "For separate jobs use `srun --mpi=none`.",
        launched));
  }
  const std::vector<int> cores = allowed_cores();
  sharing_cores_ = calls_->place_on_machine(hash_of(joined(cores))).ranks;
  const std::size_t used = cores.size() * calls_->place_on_machine(0).ranks / sharing_cores_;
  // A rank's parent is mpirun or its daemon, which may use all that the job was given.
  if (const std::size_t given = allowed_cores(getppid()).size(); under_mpirun && used < given) {
    binding_advice_ = text(
        "the ranks on this machine are bound to {} of its {} cores. `mpirun --bind-to none` gives them all",
        used, given);
  }
}

DeviceRequest Link::share_of(DeviceRequest request) const {
  // Slurm may show each rank its own cards, which all count from 0.
  std::string visible = lower_case(request.device);
  if (visible == "auto") visible = "cuda";
  if (visible.starts_with("cuda")) {
    for (const Gpu& card : survey_gpus().cards) visible += card.uuid;
  }
  const MpiPlace among_equals = calls_->place_on_machine(hash_of(visible));
  request.local_rank = among_equals.rank;
  request.local_ranks = among_equals.ranks;
  request.sharing_cores = sharing_cores_;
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
