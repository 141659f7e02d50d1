#pragma once

#include "kernels/system/launch.hpp"

namespace weightscape {

class Queue;

template <class SystemName, class Launch>
struct CudaEntry {
  static Footprint footprint(const Launch& launch);
  static void run(const Launch& launch, const Queue* queue);
};

}  // namespace weightscape
