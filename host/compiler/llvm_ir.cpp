#include "host/compiler/llvm_ir.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "host/compiler/pieces.hpp"
#include "host/text.hpp"

namespace weightscape {
namespace {

// LLVM's time grows faster than a function's length, so a longer step is cut into pieces.
constexpr std::size_t longest_whole = 4000;
constexpr std::size_t piece_length = 400;

constexpr std::string_view loop_skeleton = R"(br label %loop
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

// No instruction has a fast-math flag, so each rounds as the kernels' own lanes do.
class Printer {
 public:
  // Each instruction works on one of so many parts of the lanes.
  Printer(const CpuLanes& lanes, int parts)
      : lanes_{lanes.single, lanes.count / parts, lanes.fused},
        parts_(parts),
        scalar_(lanes.single ? "float" : "double"),
        real_(vector_of(scalar_)),
        word_(lanes.single ? "i32" : "i64"),
        bits_(vector_of(word_)),
        suffix_(text("v{}f{}", lanes_.count, lanes.single ? 32 : 64)) {
    ir_ = text(
        "declare {0} @llvm.fma.{1}({0}, {0}, {0})\ndeclare {0} @llvm.fabs.{1}({0})\ndeclare {0} "
        "@llvm.sqrt.{1}({0})\ndeclare ptr @malloc(i64)\ndeclare void @free(ptr)\n",
        real_, suffix_);
  }

  void function(std::string_view name, const Program& program) {
    const bool is_long = program.size() > longest_whole;
    const Pieces pieces = is_long ? cut(program, piece_length) : Pieces{{program}, 0};
    const auto name_of = [&](std::size_t k) { return is_long ? text("{}.{}", name, k) : std::string(name); };
    constexpr std::string_view buffers = "ptr noalias %b0, ptr noalias %b1";
    for (std::size_t k = 0; k < pieces.programs.size(); ++k) {
      begin(name_of(k), buffers, is_long);
      for (const Instruction& one : pieces.programs[k]) values_.push_back(print(one));
      ir_ += "ret void\n}\n";
    }
    if (!is_long) return;
    begin(name, buffers);
    ir_ += text("%b4 = call ptr @malloc(i64 {})\n", pieces.carried * lanes_.count * sizeof(double));
    for (std::size_t k = 0; k < pieces.programs.size(); ++k)
      ir_ += text("call void @{}(ptr %b0, ptr %b1, ptr %b2, ptr %b3, ptr %b4)\n", name_of(k));
    ir_ += "call void @free(ptr %b4)\nret void\n}\n";
  }

  // What does not change is computed before the loop. The parts of a batch take turns, and the processor
  // overlaps each with the next.
  void function(std::string_view name, const Loop& loop, bool on_stack) {
    begin(name, "ptr %b0, i32 %count");
    input_ = "%input";
    on_stack_ = on_stack;
    changing_.clear();
    for (const Program* program : {&loop.iteration, &loop.rescale}) {
      for (const Instruction& one : *program) {
        if (one.code == Code::store) changing_.insert(one.index);
      }
    }
    std::string first;
    each_changing([&](int lane, const std::string& own) {
      if (on_stack) ir_ += text("{} = alloca {}\n", own, real_);
      const std::string value = load_from(lane_address(lane));
      set(own, on_stack ? value : own);
      if (!on_stack) first += text("{0} = phi {1} [{2}, %entry], [{0}.last, %latch]\n", own, real_, value);
    });
    const std::string iteration = first + body(loop.iteration);
    const std::map<std::string, std::string> iterated = latest_;
    const std::string rescale = body(loop.rescale);
    std::string last;
    each_changing([&](int /*lane*/, const std::string& own) {
      if (on_stack) return;
      last += text("{}.last = phi {} [{}, %loop], [{}, %rescale]\n", own, real_, iterated.at(own), get(own));
      set(own, own + ".last");
    });
    ir_ += text(loop_skeleton, iteration, loop.interval, rescale, last, loop.inputs);
    each_changing([&](int lane, const std::string& own) { store_to(lane_address(lane), get(own)); });
    ir_ += "ret void\n}\n";
  }

  [[nodiscard]] const std::string& ir() const { return ir_; }

 private:
  // Without the widths, AVX-512 would use half of each register.
  void begin(std::string_view name, std::string_view first_arguments, bool is_piece = false) {
    ir_ += text("define {}void @{}({}, ptr noalias %b2, ptr noalias %b3{}) nounwind ",
                is_piece ? "internal " : "", name, first_arguments, is_piece ? ", ptr noalias %b4" : "");
    ir_ += R"("prefer-vector-width"="512" "min-legal-vector-width"="512" {)";
    ir_ += "\nentry:\n";
    values_.clear();
  }

  static bool is_of_state(const Instruction& one) {
    return (one.code == Code::load || one.code == Code::store) && one.buffer == Buffer::state;
  }

  std::string lane_address(int lane) {
    const std::string whole = emit("load ptr, ptr {}", emit("getelementptr ptr, ptr %b0, i64 {}", lane));
    return emit("getelementptr {}, ptr {}, i64 {}", real_, whole, part_);
  }
  [[nodiscard]] std::string local(int lane) const { return text("%lane{}.{}", lane, part_); }
  std::string load_from(const std::string& place) { return emit("load {}, ptr {}, align 4", real_, place); }
  void store_to(const std::string& place, const std::string& value) {
    ir_ += text("store {} {}, ptr {}, align 4\n", real_, value, place);
  }
  std::string get(const std::string& own) { return on_stack_ ? load_from(own) : latest_.at(own); }
  void set(const std::string& own, const std::string& value) {
    if (on_stack_) store_to(own, value);
    latest_[own] = value;
  }

  void each_changing(const auto& visit) {
    for (part_ = 0; part_ < parts_; ++part_) {
      for (const int lane : changing_) visit(lane, local(lane));
    }
  }

  // Prints what depends on no changing lane, and returns the rest.
  std::string body(const Program& program) {
    std::string inner;
    for (part_ = 0; part_ < parts_; ++part_) {
      std::vector<bool> varies;
      values_.clear();
      for (const Instruction& one : program) {
        const bool changes = is_of_state(one) && changing_.contains(one.index);
        varies.push_back(
            changes || (one.code == Code::load && one.buffer == Buffer::input) ||
            std::ranges::any_of(one.operands, [&](int operand) { return operand >= 0 && varies[operand]; }));
        if (varies.back()) ir_.swap(inner);
        if (one.code == Code::store) {
          set(local(one.index), values_[one.operands[0]]);
          values_.emplace_back();
        } else {
          values_.push_back(!is_of_state(one) ? print(one)
                            : changes         ? get(local(one.index))
                                              : load_from(lane_address(one.index)));
        }
        if (varies.back()) ir_.swap(inner);
      }
    }
    return inner;
  }

  // A mask is held as the kernels hold it, in all the bits of a lane.
  std::string compare(std::string_view relation, const std::string& a, const std::string& b) {
    const std::string condition = emit("fcmp {} {} {}, {}", relation, real_, a, b);
    std::string mask = from_bits(emit("sext {} {} to {}", vector_of("i1"), condition, bits_));
    conditions_[mask] = condition;
    return mask;
  }

  std::string condition_of(const std::string& mask) {
    const auto known = conditions_.find(mask);
    return known != conditions_.end() ? known->second
                                      : emit("icmp slt {} {}, zeroinitializer", bits_, to_bits(mask));
  }

  std::string logic(std::string_view operation, const std::string& a, const std::string& b) {
    const std::string first = to_bits(a);
    return from_bits(on_bits(operation, first, to_bits(b)));
  }

  [[nodiscard]] std::string vector_of(std::string_view element) const {
    return text("<{} x {}>", lanes_.count, element);
  }
  [[nodiscard]] std::string splat(std::string_view type, std::string_view value) const {
    return text("<{}>", joined(Names(lanes_.count, text("{} {}", type, value))));
  }

  template <class... Values>
  std::string emit(fmt::format_string<Values...> pattern, Values&&... values) {
    std::string name = text("%v{}", count_++);
    ir_ += name + " = " + text(pattern, std::forward<Values>(values)...) + "\n";
    return name;
  }
  std::string to_bits(const std::string& value) { return emit("bitcast {} {} to {}", real_, value, bits_); }
  std::string on_bits(std::string_view operation, const std::string& a, const std::string& b) {
    return emit("{} {} {}, {}", operation, bits_, a, b);
  }
  std::string from_bits(const std::string& value) { return emit("bitcast {} {} to {}", bits_, value, real_); }

  std::string address(const Instruction& one) {
    if (one.buffer == Buffer::input) return emit("getelementptr double, ptr {}, i64 {}", input_, one.index);
    return emit("getelementptr {}, ptr %b{}, i64 {}", real_, static_cast<int>(one.buffer),
                one.index * parts_ + part_);
  }

  std::string load(const Instruction& one) {
    if (one.buffer != Buffer::input) return emit("load {}, ptr {}, align 4", real_, address(one));
    std::string value = emit("load double, ptr {}", address(one));
    if (lanes_.single) value = emit("fptrunc double {} to float", value);
    return emit("shufflevector {0} {1}, {0} poison, {2} zeroinitializer", real_,
                emit("insertelement {} poison, {} {}, i64 0", real_, scalar_, value), vector_of("i32"));
  }

  // As Simd's, on each kind of processor.
  std::string mul_add(std::string a, std::string b, std::string c) {
    if (lanes_.fused)
      return emit("call {0} @llvm.fma.{1}({0} {2}, {0} {3}, {0} {4})", real_, suffix_, a, b, c);
    const std::string wide = vector_of("double");
    for (std::string* operand : {&a, &b, &c}) {
      if (lanes_.single) *operand = emit("fpext {} {} to {}", real_, *operand, wide);
    }
    const std::string sum = emit("fadd {} {}, {}", wide, emit("fmul {} {}, {}", wide, a, b), c);
    return lanes_.single ? emit("fptrunc {} {} to {}", wide, sum, real_) : sum;
  }

  std::string print(const Instruction& one) {
    const auto operand = [&](int k) { return one.operands[k] < 0 ? "" : values_[one.operands[k]]; };
    const std::string a = operand(0);
    const std::string b = operand(1);
    const auto binary = [&](std::string_view operation) {
      return emit("{} {} {}, {}", operation, real_, a, b);
    };
    const auto mantissa = [&] { return splat(word_, lanes_.single ? "23" : "52"); };
    switch (one.code) {
      case Code::constant: {
        if (one.index == true_mask) return from_bits(splat(word_, "-1"));
        const auto number = std::bit_cast<double>(one.bits);
        return splat(scalar_,
                     text("0x{:016X}", bits_of(lanes_.single ? double{static_cast<float>(number)} : number)));
      }
      case Code::load:
        return load(one);
      case Code::store: {
        const std::string place = address(one);
        ir_ += text("store {} {}, ptr {}, align 4\n", real_, a, place);
        return "";
      }
      case Code::add:
        return binary("fadd");
      case Code::subtract:
        return binary("fsub");
      case Code::multiply:
        return binary("fmul");
      case Code::divide:
        return binary("fdiv");
      case Code::negate:
        return emit("fneg {} {}", real_, a);
      case Code::mul_add:
        return mul_add(a, b, operand(2));
      case Code::magnitude:
        return emit("call {0} @llvm.fabs.{1}({0} {2})", real_, suffix_, a);
      case Code::square_root:
        return emit("call {0} @llvm.sqrt.{1}({0} {2})", real_, suffix_, a);
      case Code::less:
        return compare("olt", a, b);
      case Code::less_equal:
        return compare("ole", a, b);
      case Code::equal:
        return compare("oeq", a, b);
      case Code::both:
        return logic("and", a, b);
      case Code::either:
        return logic("or", a, b);
      case Code::invert:
        return from_bits(on_bits("xor", to_bits(a), splat(word_, "-1")));
      case Code::select:
        return emit("select {0} {1}, {2} {3}, {2} {4}", vector_of("i1"), condition_of(a), real_, b,
                    operand(2));
      case Code::times_sign: {
        const std::string sign =
            on_bits("and", to_bits(b), splat(word_, text("{}", lanes_.single ? INT32_MIN : INT64_MIN)));
        return from_bits(on_bits("xor", to_bits(a), sign));
      }
      case Code::shift_to_exponent:
        return from_bits(on_bits("shl", to_bits(a), mantissa()));
      case Code::shift_from_exponent:
        break;
    }
    const std::string exponent = on_bits("lshr", to_bits(a), mantissa());
    return from_bits(on_bits("or", exponent, to_bits(b)));
  }

  CpuLanes lanes_;
  int parts_, part_ = 0;
  std::string scalar_, real_, word_, bits_, suffix_;
  std::string ir_;
  std::string input_ = "%b3";
  bool on_stack_ = false;
  std::set<int> changing_;                     // of a loop's lanes
  std::map<std::string, std::string> latest_;  // the value of each part of those
  Names values_;
  std::map<std::string, std::string> conditions_;  // of the masks that come from a comparison
  std::int64_t count_ = 0;
};

}  // namespace

std::string to_llvm_ir(const Program& step, const Program& advance, const CpuLanes& lanes) {
  Printer printer(lanes, 1);
  printer.function("step", step);
  printer.function("advance", advance);
  return printer.ir();
}

std::string to_llvm_ir(const Loop& transient, const Loop& measured, const CpuLanes& lanes,
                       bool several_registers) {
  // Halves spill less. But the processor cannot overlap long ones, so those go through each operation
  // together.
  const auto stores = std::ranges::count(measured.iteration, Code::store, &Instruction::code);
  Printer printer(lanes, several_registers && std::ssize(measured.iteration) < 10 * stores ? 2 : 1);
  printer.function("transient", transient, several_registers);
  printer.function("measured", measured, several_registers);
  return printer.ir();
}

}  // namespace weightscape
