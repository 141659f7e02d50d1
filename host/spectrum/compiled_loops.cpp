#include "host/spectrum/compiled_loops.hpp"

#include "host/compiler/compiled_step.hpp"
#include "host/compiler/jit.hpp"
#include "host/compiler/llvm_ir.hpp"
#include "kernels/spectrum/cell.hpp"
#include "kernels/system/network/small_network.hpp"

namespace weightscape {
namespace {

// Beside a longer step, the rest of the loop costs nothing.
constexpr std::size_t longest_step = 2000;

// A network's numbers. The loop is handed those that are not constant.
template <class Lane>
struct RecordedBatch {
  const Model& own;

  [[nodiscard]] const Model& model() const { return own; }
  [[nodiscard]] Lane number(int slot) const {
    if (!is_constant(own, slot)) return Lane::load(Buffer::numbers, slot);
    return own.constant[slot] == 0 ? Lane::absent() : Lane(own.constant[slot]);
  }
  static Lane as_built(int /*slot*/, const Lane& exact) { return exact; }
};

// SmallEquations, with its compiled step written out.
template <class Lane, int N>
class RecordedEquations : public InRegisters<Lane, N> {
 public:
  using Vector = Pack<Lane, N>;
  using Jacobian = Square<Lane, N>;

  RecordedEquations(const Model& model, Arena& arena, Alone team)
      : InRegisters<Lane, N>(model, arena, team),
        step_(static_cast<const CompiledStep&>(*model.equations.compiler)) {}

  // Finds the entries of the Jacobian that are the same at every step.
  void load(const auto& /*batch*/, bool /*first_launch*/) {
    Vector x(0.0);
    step(x, fixed_, nullptr);
    std::vector<bool> varies;
    for (const Instruction& one : step_.program(is_single<Lane>)) {
      varies.push_back(
          (one.code == Code::load && one.buffer != Buffer::numbers) ||
          std::ranges::any_of(one.operands, [&](int operand) { return operand >= 0 && varies[operand]; }));
      if (one.code == Code::store && one.buffer == Buffer::jacobian) varies_[one.index] = varies.back();
    }
  }

  void step(Vector& x, Jacobian& jacobian, const double* /*input*/) const {
    std::vector<Lane> values;
    for (Instruction one : step_.program(is_single<Lane>)) {
      if (one.code == Code::store) {
        Lane& place = one.buffer == Buffer::state ? x[one.index] : jacobian[one.index / N][one.index % N];
        values.push_back(place = values[one.operands[0]]);
        continue;
      }
      for (int& operand : one.operands) operand = operand < 0 ? -1 : values[operand].id;
      values.push_back(one.code == Code::load && one.buffer == Buffer::state ? x[one.index] : Lane::of(one));
    }
  }

  [[nodiscard]] Lane entry(const Jacobian& jacobian, int i, int j) const {
    if (!step_.pattern()[i][j]) return Lane::absent();
    return (varies_[j * N + i] ? jacobian : fixed_)[j][i];
  }
  static void each_loop_lane(const auto& /*visit*/) {}

 private:
  const CompiledStep& step_;
  Jacobian fixed_;
  std::array<bool, std::size_t{N} * N> varies_{};
};

}  // namespace

inline namespace WS_TARGET {

struct LoopRecorder {
  // What act(cells) makes of the loop's lanes.
  template <class S>
  static Program record(const SpectrumLaunch& launch, const auto& act) {
    using Lane = typename S::Lane;
    using Cells = Kernels<SpectrumLaunch>::Small<S>;
    Recording recording;
    Arena measure(nullptr);
    const Cells unbound(launch, measure, {});
    std::vector<std::byte> memory(measure.used());
    Arena arena(memory.data());
    Cells cells(launch, arena, {});
    cells.system_.load(RecordedBatch<Lane>{launch.model}, true);
    int numbers = 0;
    cells.system_.each_loop_lane([&](const Lane& /*number*/) { ++numbers; });
    std::vector<int> before;
    cells.each_loop_lane([&](auto& lane) {
      const int index = static_cast<int>(before.size());
      if (index >= numbers || recording[lane.id].code != Code::constant)
        lane.id = Lane::load(Buffer::state, index).id;
      before.push_back(lane.id);
    });
    cells.whole_.load(cells.system_, false);
    cells.conditional_.load(cells.system_, false);
    act(cells);
    int index = 0;
    cells.each_loop_lane([&](const auto& lane) {
      if (lane.id != before[index]) recording.add({Code::store, {lane.id, -1, -1}, Buffer::state, index});
      ++index;
    });
    return recording.program(true);
  }

  template <class S>
  static Loop loop(const SpectrumLaunch& launch, bool measuring) {
    return {record<S>(launch,
                      [&](auto& cells) {
                        typename S::Vector x = cells.orbit_.x;
                        cells.template iteration<false, 0>(x, nullptr, 1, measuring, true);
                      }),
            record<S>(launch, [](auto& cells) { cells.template rescale<false>(true); }),
            Compounds<S, 0>::interval, launch.input == nullptr ? 0 : launch.model.inputs};
  }
};

}  // namespace WS_TARGET

namespace {

template <class Real>
std::string loops_in(const SpectrumLaunch& launch, const CpuLanes& lanes) {
  using Lane = Recorded<Real>;
  std::string ir;
  const auto record = [&]<class S>(Tag<S> /*system*/) {
    const bool several_registers =
        lanes.count * sizeof(Real) > 32 && (S::dimension <= 2 || launch.model.equations.compiler != nullptr);
    ir = to_llvm_ir(LoopRecorder::loop<S>(launch, false), LoopRecorder::loop<S>(launch, true), lanes,
                    several_registers);
  };
  if (launch.model.size == wide_size) {
    record(Tag<SmallNetwork<Lane, wide_size, false>>{});
    return ir;
  }
  with_small_size<1>(launch.model.size, [&](auto size) {
    constexpr int n = decltype(size)::value;
    if (launch.model.equations.compiler != nullptr) {
      record(Tag<RecordedEquations<Lane, n>>{});
    } else if (launch.model.network.linear) {
      record(Tag<SmallNetwork<Lane, n, true>>{});
    } else {
      record(Tag<SmallNetwork<Lane, n, false>>{});
    }
  });
  return ir;
}

}  // namespace

LoopCode CompiledLoops::code_for(const SpectrumLaunch& launch, const CpuLanes& lanes) const {
  // A network reads its input as it is recorded. Its hinted loop has nothing left to gain.
  const CompiledStep* step = family_.step();
  if (step == nullptr ? launch.input != nullptr || launch.kernel.hint == static_cast<int>(Activation::tanh)
                      : step->program(lanes.single).size() > longest_step)
    return {};
  std::vector<double> key;
  const auto add = [&](auto... values) { (key.push_back(values), ...); };
  add(lanes.single, lanes.count, lanes.fused, launch.frozen, launch.frozen_level);
  for (const SpectrumRequest& request : {launch.whole, launch.conditional})
    add(request.computed, request.outside, request.rank < request.size, request.may_decouple);

  std::unique_lock lock(mutex_);
  Entry& entry = entries_[key];
  entry.steps +=
      static_cast<double>(launch.batches * lanes.count) * static_cast<double>(launch.to - launch.from);
  if (entry.is_claimed || entry.steps < after_steps_) return entry.code;
  // The other threads go on with the kernel's own loop meanwhile.
  entry.is_claimed = true;
  lock.unlock();
  if (!has_compiler()) return {};
  const std::array<void*, 2> functions =
      compile(lanes.single ? loops_in<float>(launch, lanes) : loops_in<double>(launch, lanes),
              {"transient", "measured"});
  lock.lock();
  return entry.code = {reinterpret_cast<LoopFunction>(functions[0]),
                       reinterpret_cast<LoopFunction>(functions[1])};
}

}  // namespace weightscape
