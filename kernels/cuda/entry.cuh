#pragma once

#include "kernels/model/model.hpp"

namespace weightscape {

class Queue;

inline namespace WS_TARGET {

template <class Launch>
struct CudaEntry {
  static Footprint footprint(const Launch& launch);
  static void run(const Queue& queue, const Launch& launch);
};

}  // namespace WS_TARGET
}  // namespace weightscape
