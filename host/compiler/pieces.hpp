#pragma once

#include "host/compiler/program.hpp"

namespace weightscape {

// Programs that do the work of one, if they run in turn. They pass values on through Buffer::carried.
struct Pieces {
  std::vector<Program> programs;
  std::size_t carried;  // that buffer's length
};

Pieces cut(const Program& program, std::size_t length);

}  // namespace weightscape
