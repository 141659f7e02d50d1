#include "kernels/bank/pair.hpp"
#include "kernels/bank/recall.hpp"
#include "kernels/bank/receiver.hpp"
#include "kernels/bank/transmit.hpp"
#include "kernels/cpu/launch.hpp"

namespace weightscape {

template struct CpuEntry<InstructionSet::WS_TARGET, systems::WS_SYSTEM, ReceiverLaunch>;
template struct CpuEntry<InstructionSet::WS_TARGET, systems::WS_SYSTEM, TransmitLaunch>;
template struct CpuEntry<InstructionSet::WS_TARGET, systems::WS_SYSTEM, PairLaunch>;
template struct CpuEntry<InstructionSet::WS_TARGET, systems::WS_SYSTEM, RecallLaunch>;

}  // namespace weightscape
