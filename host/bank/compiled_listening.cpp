#include "host/bank/compiled_listening.hpp"

#include "host/compiler/llvm_ir.hpp"
#include "host/engine/recorded_systems.hpp"
#include "kernels/bank/paper_unit.hpp"

namespace weightscape {
namespace {

// What act(system, unit, sum) makes of the unit and its score.
template <class S, class Lane = typename S::Lane>
Program record(const RecordedBatch<Lane>& batch, const auto& act) {
  Recording recording;
  Arena none(nullptr);
  S system(batch.model(), none, {});
  system.load(batch, true);
  if constexpr (requires { system.loop_numbers(); }) {
    system.each_loop_lane([&](Lane& number) {
      const auto address = [](const Lane* lane) { return reinterpret_cast<std::uintptr_t>(lane); };
      const auto place = static_cast<int>((address(&number) - address(system.loop_numbers())) / sizeof(Lane));
      if (!number.constant()) number = Lane::load(Buffer::numbers, place);
    });
  }
  PaperUnit<S> unit(system, none);
  for (int i = 0; i < S::dimension; ++i) unit.x[i] = Lane::load(Buffer::state, i);
  Lane sum = Lane::load(Buffer::state, Listening::sum);
  act(system, unit, sum);
  for (int i = 0; i < S::dimension; ++i) unit.x[i].store(Buffer::state, i);
  sum.store(Buffer::state, Listening::sum);
  return recording.program(true);
}

template <class S, class Lane = typename S::Lane>
Listening listening_of(const RecordedBatch<Lane>& batch, const Presentation& presentation, bool own_signals) {
  const auto start = [](const S& system, PaperUnit<S>& unit, Lane& sum) {
    unit.reset(system);
    sum = Lane(0.0);
  };
  const auto step = [&](bool scored) {
    return record<S>(batch, [&](const S& system, PaperUnit<S>& unit, Lane& sum) {
      unit.step(system, Lane::load(Buffer::signal, 0), nullptr);
      if (scored) sum = unit.add_score(system, sum, Lane::load(Buffer::signal, 1));
    });
  };
  return {record<S>(batch, start),
          step(false),
          step(true),
          presentation.settle,
          presentation.period,
          presentation.input == nullptr ? 0 : presentation.inputs,
          own_signals};
}

}  // namespace

ListenFunction CompiledListening::code_for(const PairLaunch& launch, const CpuLanes& lanes) const {
  return code_for(launch, lanes, static_cast<double>(launch.points.count) * launch.trials, true);
}

ListenFunction CompiledListening::code_for(const RecallLaunch& launch, const CpuLanes& lanes) const {
  if (launch.has_whole_runs()) return nullptr;
  const auto units = std::max<std::int64_t>(lanes.count, launch.end_unit - launch.first_unit);
  return code_for(launch, lanes, static_cast<double>(units) * launch.presentations * launch.parts, false);
}

ListenFunction CompiledListening::code_for(const UnitLaunch& launch, const CpuLanes& lanes,
                                           double presentations, bool own_signals) const {
  // A recorded system knows of no angles.
  const bool sends_an_angle = !family_.moduli().empty() && family_.moduli()[0] >= 0;
  if (sends_an_angle || !is_worth_recording(family_, lanes.single, launch.presentation.input != nullptr))
    return nullptr;
  const bool stays_finite = launch.model.jacobian.piecewise && std::isfinite(family_.state_bound());
  const bool exact_weights = launch.weight_errors.are_none();
  const auto print = [&]<class S>(Tag<S> /*system*/) {
    return to_llvm_ir(
        listening_of<S>({launch.model, stays_finite, exact_weights}, launch.presentation, own_signals),
        lanes);
  };
  std::vector<double> key;
  const auto add = [&](auto... values) { (key.push_back(values), ...); };
  add(lanes.count, lanes.fused, own_signals);
  const std::vector<void*> functions = code_.functions(key, presentations * launch.presentation.period, [&] {
    return lanes.single ? with_recorded_system<float, 2>(launch.model, print)
                        : with_recorded_system<double, 2>(launch.model, print);
  });
  return functions.empty() ? nullptr : reinterpret_cast<ListenFunction>(functions[0]);
}

}  // namespace weightscape
