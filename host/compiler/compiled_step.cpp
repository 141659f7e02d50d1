#include "host/compiler/compiled_step.hpp"

#include <algorithm>
#include <cassert>
#include <set>

#include "host/compiler/jit.hpp"
#include "host/compiler/llvm_ir.hpp"
#include "host/compiler/ptx.hpp"
#include "kernels/system/launch.hpp"

namespace weightscape {
namespace {

// Equal texts get one address, which lasts as long as the process.
const char* interned(std::string words) {
  static std::mutex mutex;
  static std::set<std::string> known;
  const std::scoped_lock lock(mutex);
  return known.insert(std::move(words)).first->c_str();
}

}  // namespace

CompiledStep::CompiledStep(
    int size, bool with_single,
    const std::function<std::vector<Dual>(bool single, const std::vector<Dual>& x)>& record)
    : pattern_(size, std::vector<bool>(size)) {
  for (const bool single : {false, true}) {
    if (single && !with_single) break;
    Recording recording;
    std::vector<Dual> x(size);
    for (int i = 0; i < size; ++i) x[i] = {Value::load(Buffer::state, i), {{i, Value(1.0)}}};
    const std::vector<Dual> next = record(single, x);
    for (int i = 0; i < size; ++i) {
      next[i].value.store(Buffer::state, i);
      for (const auto& [j, entry] : next[i].gradient) {
        entry.store(Buffer::jacobian, j * size + i);
        pattern_[i][j] = true;
      }
      // A large system's other zeros are set once, with the identity from which its Jacobian starts.
      for (int j = 0; j < size; ++j) {
        if (!pattern_[i][j] && (size <= small_size || i == j))
          Value(0.0).store(Buffer::jacobian, j * size + i);
      }
    }
    programs_[single ? 1 : 0] = {recording.program(true), {{{recording.program(false)}}}};
  }
}

CompiledStep::CompiledStep(bool with_single, const Write& advance, const Write& filter) {
  for (const bool single : {false, true}) {
    if (single && !with_single) break;
    const auto written = [&](const Write& write) {
      RoutineWriter writer;
      write(single, writer);
      return writer.take();
    };
    programs_[single ? 1 : 0].advance = written(advance);
    if (filter) programs_[single ? 1 : 0].filter = written(filter);
  }
}

std::size_t CompiledStep::length() const {
  const auto length_of = [](const Routine& routine) {
    std::size_t sum = 0;
    for (const Routine::Phase& phase : routine.phases) sum += phase.program.size();
    return sum;
  };
  return std::max(
      {programs_[0].step.size(), length_of(programs_[0].advance), length_of(programs_[0].filter)});
}

MachineCode CompiledStep::machine_code(const CpuLanes& lanes) const {
  const std::scoped_lock lock(mutex_);
  MachineCode& code = machine_code_[{lanes.single, lanes.count, lanes.fused}];
  const Programs& programs = programs_[lanes.single ? 1 : 0];
  assert(!programs.advance.phases.empty());
  if (code.step != nullptr) return code;
  Routine step = programs.filter;
  if (step.phases.empty()) step.phases.push_back({programs.step});
  const std::vector<void*> functions =
      compile(to_llvm_ir(step, programs.advance, lanes), {"step", "advance"});
  code = {reinterpret_cast<StepFunction>(functions[0]), reinterpret_cast<StepFunction>(functions[1])};
  return code;
}

const char* CompiledStep::ptx(const char* kernel, bool single) const {
  const std::scoped_lock lock(mutex_);
  const char*& filled = ptx_[kernel];
  const Programs& programs = programs_[single ? 1 : 0];
  if (filled == nullptr)
    filled = interned(fill_markers(kernel, {programs.advance, {{{programs.step}}}, programs.filter}, single));
  return filled;
}

}  // namespace weightscape
