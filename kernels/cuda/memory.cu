#include "kernels/cuda/launch.cuh"
#include "kernels/memory/pair.hpp"
#include "kernels/memory/recall.hpp"
#include "kernels/memory/receiver.hpp"
#include "kernels/memory/transmit.hpp"

namespace weightscape {

template struct CudaEntry<ReceiverLaunch>;
template struct CudaEntry<TransmitLaunch>;
template struct CudaEntry<PairLaunch>;
template struct CudaEntry<RecallLaunch>;

}  // namespace weightscape
