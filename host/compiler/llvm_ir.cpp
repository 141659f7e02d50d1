#include "host/compiler/llvm_ir.hpp"

#include <algorithm>
#include <set>

#include "host/compiler/llvm_printer.hpp"
#include "host/compiler/pieces.hpp"

namespace weightscape {
namespace {

// LLVM's time grows faster than a function's length, so a longer step is cut into pieces.
constexpr std::size_t longest_whole = 4000;
constexpr std::size_t piece_length = 400;

void print_program(Printer& out, const Program& program) {
  Names values;
  for (const Instruction& one : program) values.push_back(out.print(one, values));
}

void print_routine(Printer& out, std::string_view name, const Routine& routine, int lanes) {
  constexpr std::string_view buffers = "ptr noalias %b0, ptr noalias %b1";
  Names calls(routine.phases.size());  // of the pieces of each long phase
  std::size_t carried = 0;
  for (std::size_t k = 0; k < calls.size(); ++k) {
    if (routine.phases[k].program.size() <= longest_whole) continue;
    const Pieces pieces = cut(routine.phases[k].program, piece_length);
    carried = std::max(carried, pieces.carried + 1);
    for (int number = 0; const Program& piece : pieces.programs) {
      const std::string own = text("{}.{}.{}", name, k, number++);
      out.begin(own, buffers, true);
      print_program(out, piece);
      out.end();
      calls[k] += text("call void @{}(ptr %b0, ptr %b1, ptr %b2, ptr %b3, ptr %b4)\n", own);
    }
  }
  out.begin(name, routine.slots > 0 ? "ptr noalias %b0, ptr %unused" : buffers);
  if (routine.slots > 0) out.ir += text("%b1 = alloca [{} x {}], align 64\n", routine.slots, out.real());
  if (carried > 0) out.ir += text("%b4 = call ptr @malloc(i64 {})\n", carried * lanes * sizeof(double));
  for (std::size_t k = 0; k < calls.size(); ++k) {
    const Routine::Phase& phase = routine.phases[k];
    if (phase.repeats) {
      out.ir += text("br label %test{0}\ntest{0}:\n", k);
      const std::string goes_on = out.in_any_lane("ogt", out.load_from("%b1"), "zeroinitializer");
      out.ir += text("br i1 {1}, label %body{0}, label %done{0}\nbody{0}:\n", k, goes_on);
    }
    if (calls[k].empty()) print_program(out, phase.program);
    out.ir += calls[k];
    if (phase.repeats) out.ir += text("br label %test{0}\ndone{0}:\n", k);
  }
  if (carried > 0) out.ir += "call void @free(ptr %b4)\n";
  out.end();
}

constexpr std::string_view segment_skeleton = R"(br label %loop
loop:
%t = phi i32 [1, %entry], [%next, %latch]
%input = phi ptr [%b3, %entry], [%later, %latch]
{0}%ends = icmp eq i32 %t, %count
%phase = urem i32 %t, {1}
%whole = icmp eq i32 %phase, 0
%due = or i1 %ends, %whole
br i1 %due, label %rescale, label %latch
rescale:
{2}br label %latch
latch:
{3}%next = add i32 %t, 1
%later = getelementptr double, ptr %input, i64 {4}
br i1 %ends, label %exit, label %loop
exit:
)";

class SegmentPrinter {
 public:
  SegmentPrinter(const CpuLanes& lanes, int parts, bool on_stack)
      : out_(lanes, parts), parts_(parts), on_stack_(on_stack) {}

  // What does not change is computed before the loop. The parts of a batch take turns, and the processor
  // overlaps each with the next.
  void function(std::string_view name, const Loop& loop) {
    out_.begin(name, "ptr %b0, i32 %count");
    out_.input = "%input";
    changing_.clear();
    for (const Program* program : {&loop.iteration, &loop.rescale}) {
      for (const Instruction& one : *program) {
        if (one.code == Code::store) changing_.insert(one.index);
      }
    }
    std::string first;
    each_changing([&](int lane, const std::string& own) {
      if (on_stack_) out_.ir += text("{} = alloca {}\n", own, out_.real());
      const std::string value = out_.load_from(lane_address(lane));
      set(own, on_stack_ ? value : own);
      if (!on_stack_)
        first += text("{0} = phi {1} [{2}, %entry], [{0}.last, %latch]\n", own, out_.real(), value);
    });
    const std::string iteration = first + body(loop.iteration);
    const std::map<std::string, std::string> iterated = latest_;
    const std::string rescale = body(loop.rescale);
    std::string last;
    each_changing([&](int /*lane*/, const std::string& own) {
      if (on_stack_) return;
      last += text("{}.last = phi {} [{}, %loop], [{}, %rescale]\n", own, out_.real(), iterated.at(own),
                   get(own));
      set(own, own + ".last");
    });
    out_.ir += text(segment_skeleton, iteration, loop.interval, rescale, last, loop.inputs);
    each_changing([&](int lane, const std::string& own) { out_.store_to(lane_address(lane), get(own)); });
    out_.end();
  }

  [[nodiscard]] const std::string& ir() const { return out_.ir; }

 private:
  static bool is_of_state(const Instruction& one) {
    return (one.code == Code::load || one.code == Code::store) && one.buffer == Buffer::state;
  }

  std::string lane_address(int lane) {
    const std::string whole =
        out_.emit("load ptr, ptr {}", out_.emit("getelementptr ptr, ptr %b0, i64 {}", lane));
    return out_.emit("getelementptr {}, ptr {}, i64 {}", out_.real(), whole, out_.part);
  }
  [[nodiscard]] std::string local(int lane) const { return text("%lane{}.{}", lane, out_.part); }
  std::string get(const std::string& own) { return on_stack_ ? out_.load_from(own) : latest_.at(own); }
  void set(const std::string& own, const std::string& value) {
    if (on_stack_) out_.store_to(own, value);
    latest_[own] = value;
  }

  void each_changing(const auto& visit) {
    for (out_.part = 0; out_.part < parts_; ++out_.part) {
      for (const int lane : changing_) visit(lane, local(lane));
    }
  }

  // Prints what depends on no changing lane, and returns the rest.
  std::string body(const Program& program) {
    std::string inner;
    for (out_.part = 0; out_.part < parts_; ++out_.part) {
      std::vector<bool> varies;
      Names values;
      for (const Instruction& one : program) {
        const bool changes = is_of_state(one) && changing_.contains(one.index);
        varies.push_back(
            changes || (one.code == Code::load && one.buffer == Buffer::input) ||
            std::ranges::any_of(one.operands, [&](int operand) { return operand >= 0 && varies[operand]; }));
        if (varies.back()) out_.ir.swap(inner);
        if (one.code == Code::store) {
          set(local(one.index), values[one.operands[0]]);
          values.emplace_back();
        } else {
          values.push_back(!is_of_state(one) ? out_.print(one, values)
                           : changes         ? get(local(one.index))
                                             : out_.load_from(lane_address(one.index)));
        }
        if (varies.back()) out_.ir.swap(inner);
      }
    }
    return inner;
  }

  Printer out_;
  int parts_;
  bool on_stack_;
  std::set<int> changing_;                     // of a loop's lanes
  std::map<std::string, std::string> latest_;  // the value of each part of those
};

class ListeningPrinter {
 public:
  ListeningPrinter(const Listening& listening, const CpuLanes& lanes)
      : out_(lanes, 1), listening_(listening) {
    // Whatever the signal replaces before it is read need not be computed.
    for (const Program* program : {&listening.unscored, &listening.scored}) {
      for (const Instruction& one : *program) {
        if (one.code == Code::load && one.buffer == Buffer::state) state_[one.index];
      }
    }
    out_.begin("listen", "ptr noalias %b0, ptr noalias %b1");
    body(listening.start);
    if (listening.first_scored > 0) repeat("unscored", listening.unscored, 0, listening.first_scored, false);
    repeat("scored", listening.scored, listening.first_scored, listening.period, true);
    out_.store_to("%b0", state_.at(Listening::sum));
    out_.end();
  }

  [[nodiscard]] const std::string& ir() const { return out_.ir; }

 private:
  void repeat(const std::string& label, const Program& program, int from, int to, bool stops_early) {
    const std::map<int, std::string> before = state_;
    for (auto& [lane, value] : state_) value = text("%{}.{}", label, lane);
    const std::string earlier = std::exchange(out_.ir, "");
    time_ = text("%{}.t", label);
    out_.input = out_.emit("getelementptr [{} x double], ptr %b3, i64 {}", listening_.inputs, time_);
    body(program);
    const std::string next = out_.emit("add i64 {}, 1", time_);
    std::string more = out_.emit("icmp ne i64 {}, {}", next, to);
    if (stops_early) {
      const std::string within = out_.in_any_lane("ole", state_.at(Listening::sum), out_.load_from("%b0"));
      more = out_.emit("and i1 {}, {}", more, within);
    }
    std::string head = text("br label %{0}\n{0}:\n{1} = phi i64 [{2}, %{3}], [{4}, %{0}]\n", label, time_,
                            from, block_, next);
    for (const auto& [lane, value] : state_) {
      head += text("%{0}.{1} = phi {2} [{3}, %{4}], [{5}, %{0}]\n", label, lane, out_.real(), before.at(lane),
                   block_, value);
    }
    block_ = label + ".done";
    out_.ir =
        earlier + head + out_.ir + text("br i1 {0}, label %{1}, label %{2}\n{2}:\n", more, label, block_);
  }

  std::string sample(int ahead) {
    const std::string& type = listening_.own_signals ? out_.real() : out_.scalar();
    const std::string place =
        out_.emit("getelementptr {}, ptr %b1, i64 {}", type, out_.emit("add i64 {}, {}", time_, ahead));
    return listening_.own_signals ? out_.load_from(place)
                                  : out_.broadcast(out_.emit("load {}, ptr {}", type, place));
  }

  void body(const Program& program) {
    Names values;
    for (const Instruction& one : program) {
      if (one.code == Code::store) {
        if (state_.contains(one.index)) state_[one.index] = values[one.operands[0]];
        values.emplace_back();
      } else if (one.code == Code::load && one.buffer == Buffer::state) {
        values.push_back(state_.at(one.index));
      } else {
        values.push_back(one.buffer == Buffer::signal ? sample(one.index) : out_.print(one, values));
      }
    }
  }

  Printer out_;
  const Listening& listening_;
  std::map<int, std::string> state_;  // the latest value of each lane that is ever read
  std::string block_ = "entry", time_;
};

}  // namespace

std::string to_llvm_ir(const Routine& step, const Routine& advance, const CpuLanes& lanes) {
  Printer out(lanes, 1);
  print_routine(out, "step", step, lanes.count);
  print_routine(out, "advance", advance, lanes.count);
  return out.ir;
}

std::string to_llvm_ir(const Loop& transient, const Loop& measured, const CpuLanes& lanes,
                       bool several_registers) {
  // Halves spill less. But the processor cannot overlap long ones, so those go through each operation
  // together.
  const auto stores = std::ranges::count(measured.iteration, Code::store, &Instruction::code);
  SegmentPrinter printer(lanes, several_registers && std::ssize(measured.iteration) < 10 * stores ? 2 : 1,
                         several_registers);
  printer.function("transient", transient);
  printer.function("measured", measured);
  return printer.ir();
}

std::string to_llvm_ir(const Listening& listening, const CpuLanes& lanes) {
  return ListeningPrinter(listening, lanes).ir();
}

}  // namespace weightscape
