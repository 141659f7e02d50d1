#include "kernels/bank/pair.hpp"
#include "kernels/bank/recall.hpp"
#include "kernels/bank/receiver.hpp"
#include "kernels/bank/transmit.hpp"
#include "kernels/cuda/launch.cuh"

namespace weightscape {

template struct CudaEntry<systems::WS_SYSTEM, ReceiverLaunch>;
template struct CudaEntry<systems::WS_SYSTEM, TransmitLaunch>;
template struct CudaEntry<systems::WS_SYSTEM, PairLaunch>;
template struct CudaEntry<systems::WS_SYSTEM, RecallLaunch>;

}  // namespace weightscape
