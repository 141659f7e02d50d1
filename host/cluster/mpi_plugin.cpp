// MPI's default error handler aborts the whole job, which loses nothing that a kill would not.

#include "host/cluster/mpi_plugin.hpp"

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <vector>

namespace weightscape {
namespace {

MPI_Comm job = MPI_COMM_NULL;
MPI_Comm machine = MPI_COMM_NULL;

std::vector<std::uint64_t> gather(std::uint64_t value, MPI_Comm among, int& own_rank) {
  int size = 0;
  MPI_Comm_size(among, &size);
  MPI_Comm_rank(among, &own_rank);
  std::vector<std::uint64_t> values(size);
  MPI_Allgather(&value, 1, MPI_UINT64_T, values.data(), 1, MPI_UINT64_T, among);
  return values;
}

MpiPlace start(std::uint64_t output, int* all) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  if (provided < MPI_THREAD_SERIALIZED) MPI_Abort(MPI_COMM_WORLD, 1);
  MpiPlace place{};
  int world_rank = 0;
  const std::vector<std::uint64_t> outputs = gather(output, MPI_COMM_WORLD, world_rank);
  *all = static_cast<int>(outputs.size());
  MPI_Comm_split(MPI_COMM_WORLD, static_cast<int>(std::ranges::find(outputs, output) - outputs.begin()),
                 world_rank, &job);
  MPI_Comm_rank(job, &place.rank);
  MPI_Comm_size(job, &place.ranks);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, world_rank, MPI_INFO_NULL, &machine);
  return place;
}

MpiPlace place_on_machine(std::uint64_t value) {
  int rank = 0;
  const std::vector<std::uint64_t> values = gather(value, machine, rank);
  return {static_cast<int>(std::count(values.begin(), values.begin() + rank, value)),
          static_cast<int>(std::ranges::count(values, value))};
}

void send(int to, int tag, const void* bytes, std::size_t size) {
  if (size > INT_MAX) MPI_Abort(job, 1);
  MPI_Send(bytes, static_cast<int>(size), MPI_BYTE, to, tag, job);
}

bool probe(int* from, int* tag, std::size_t* size) {
  int waiting = 0;
  MPI_Status status;
  // The first call may only let a message arrive.
  for (int attempt = 0; attempt < 2 && waiting == 0; ++attempt)
    MPI_Iprobe(MPI_ANY_SOURCE, *tag < 0 ? MPI_ANY_TAG : *tag, job, &waiting, &status);
  if (waiting == 0) return false;
  int count = 0;
  MPI_Get_count(&status, MPI_BYTE, &count);
  *from = status.MPI_SOURCE;
  *tag = status.MPI_TAG;
  *size = count;
  return true;
}

void receive(int from, int tag, void* bytes, std::size_t size) {
  MPI_Recv(bytes, static_cast<int>(size), MPI_BYTE, from, tag, job, MPI_STATUS_IGNORE);
}

void finish() { MPI_Finalize(); }

}  // namespace
}  // namespace weightscape

const weightscape::MpiCalls* weightscape_mpi_calls() {
  using namespace weightscape;
  static const MpiCalls calls{start, place_on_machine, send, probe, receive, finish};
  return &calls;
}
