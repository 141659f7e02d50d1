#pragma once

// The calls that weightscape makes to MPI. They live in a library of their own, which is loaded only under a
// launcher, so that the program needs no MPI elsewhere. One thread calls at a time.

#include <cstddef>
#include <cstdint>

namespace weightscape {

struct MpiPlace {
  int rank, ranks;              // among the processes that write the same output
  int local_rank, local_ranks;  // among all on this machine
  int sharing_cores;            // how many of those are allowed the same cores
};

struct MpiCalls {
  MpiPlace (*start)(std::uint64_t output, std::uint64_t cores);
  void (*send)(int to, int tag, const void* bytes, std::size_t size);
  // False if no message is waiting. A tag of -1 takes any, and is replaced.
  bool (*probe)(int* from, int* tag, std::size_t* size);
  void (*receive)(int from, int tag, void* bytes, std::size_t size);
  void (*finish)();
};

}  // namespace weightscape

extern "C" const weightscape::MpiCalls* weightscape_mpi_calls();
