#include "kernels/cpu/launch.hpp"
#include "kernels/memory/pair.hpp"
#include "kernels/memory/recall.hpp"
#include "kernels/memory/receiver.hpp"
#include "kernels/memory/transmit.hpp"

namespace weightscape {

template struct CpuEntry<InstructionSet::WS_TARGET, ReceiverLaunch>;
template struct CpuEntry<InstructionSet::WS_TARGET, TransmitLaunch>;
template struct CpuEntry<InstructionSet::WS_TARGET, PairLaunch>;
template struct CpuEntry<InstructionSet::WS_TARGET, RecallLaunch>;

}  // namespace weightscape
