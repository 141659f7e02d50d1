#pragma once

// The calls that weightscape makes to MPI. They live in a library of their own, which is loaded only under a
// launcher, so that the program needs no MPI elsewhere. One thread calls at a time.

#include <cstddef>
#include <cstdint>

namespace weightscape {

// Among some of the processes.
struct MpiPlace {
  int rank, ranks;
};

struct MpiCalls {
  // The place among those that write the same output. `all` becomes the number that MPI knows of.
  MpiPlace (*start)(std::uint64_t output, int* all);
  // The place among those on this machine that give the same value. All of them must call it.
  MpiPlace (*place_on_machine)(std::uint64_t value);
  void (*send)(int to, int tag, const void* bytes, std::size_t size);
  // False if no message is waiting. A tag of -1 takes any, and is replaced.
  bool (*probe)(int* from, int* tag, std::size_t* size);
  void (*receive)(int from, int tag, void* bytes, std::size_t size);
  void (*finish)();
};

}  // namespace weightscape

extern "C" const weightscape::MpiCalls* weightscape_mpi_calls();
