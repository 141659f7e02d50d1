// From a kernel's PTX to a Program. Whatever is not understood is refused.

#include <cxxabi.h>
#include <set>
#include <unordered_map>

#include "tests/ptxsim/declaration.hpp"

namespace ptxsim {
namespace {

// A function cannot call itself, so its registers, parameters and frame each have one fixed place.
struct Function {
  int entry = -1, return_register = 0;
  std::vector<Program::Parameter> results, parameters;  // in local memory
};

struct Linker {
  Module& module;
  Program& program;
  std::map<Word, Function> functions{};
  std::map<Word, u64> shared{};

  const Function& link(Word name);
  int constant(u64 value) {
    const auto [found, fresh] = program.constants.try_emplace(value, program.registers);
    program.registers += fresh;
    return found->second;
  }
};

// NOLINTBEGIN(misc-no-recursion): a call decodes its callee, and PTX that calls itself is refused.
class Decoder {
 public:
  Decoder(Linker& linker, Word source, Function& function)
      : linker_(linker), program_(linker.program), in_(source), function_(function) {}

  void run() {
    read_header();
    for (int depth = 1; depth > 0;) {
      const Word word = in_.peek();
      if (in_.take("{")) {
        scopes_.emplace_back();
        ++depth;
      } else if (in_.take("}")) {
        scopes_.pop_back();
        --depth;
      } else if (word.starts_with('.')) {
        read_directive(word);
      } else {
        read_statement();
      }
    }
    Op last = returning();
    last.cost = Cost::none;
    code_.push_back(last);
    append();
  }

 private:
  struct Scope {
    std::unordered_map<Word, int> registers;  // a variable is a constant register that holds its address
    std::map<Word, Program::Parameter> slots;
    std::set<Word> families;
  };

  void read_header() {
    Word word;
    while (word != ".entry" && word != ".func") word = in_.next();
    is_kernel_ = word == ".entry";
    scopes_.emplace_back();
    function_.return_register = program_.registers++;
    for (const Declaration& result : read_parameters(in_)) function_.results.push_back(declare(result));
    in_.next();
    for (const Declaration& parameter : read_parameters(in_)) {
      if (is_kernel_) {
        program_.parameters.push_back({carve(program_.parameter_bytes, parameter), parameter.bytes});
        scopes_.back().registers[parameter.name] =
            linker_.constant(param_window + program_.parameters.back().offset);
      } else {
        function_.parameters.push_back(declare(parameter));
      }
    }
    while ((word = in_.next()) != "{") {
      if (word == ".noreturn") continue;
      if (word != ".maxntid" && word != ".minnctapersm" && word != ".maxnreg") unsupported(word);
      unsigned product = in_.number();
      while (in_.take(",")) product *= in_.number();
      if (word == ".maxntid") program_.most_threads = product;
    }
  }

  Program::Parameter declare(const Declaration& variable) {
    Scope& scope = scopes_.back();
    if (variable.space == Space::global) unsupported(variable.name);
    const bool shared = variable.space == Space::shared;
    const std::size_t offset = carve(shared ? program_.static_shared : program_.local_bytes, variable);
    scope.registers[variable.name] =
        linker_.constant(offset + (shared                           ? program_.shared_start
                                   : variable.space == Space::param ? local_window
                                                                    : 0));
    return scope.slots[variable.name] = {offset, variable.bytes};
  }

  void read_directive(Word word) {
    if (in_.take(".loc")) return read_place(Lexer(in_.until('\n')));
    if (in_.take(".pragma")) {
      in_.until(';');
    } else if (word == ".reg" || word.starts_with(".reg.")) {
      while (in_.peek().starts_with('.')) in_.next();
      do {
        const Word name = in_.next();
        if (in_.take("<")) {
          scopes_.back().families.insert(name);
          in_.number();
          in_.expect(">");
        } else {
          scopes_.back().registers[name] = program_.registers++;
        }
      } while (in_.take(","));
    } else {
      declare(read_declaration(in_));
    }
    in_.expect(";");
  }

  void read_place(Lexer line) {
    const auto position = [&] { return std::array{line.number(), line.number(), line.number()}; };
    const auto own = position();
    int parent = -1;
    while (!line.done()) {
      if (line.next() != "inlined_at") continue;
      if (const auto found = latest_places_.find(position()); found != latest_places_.end())
        parent = found->second;
    }
    place_ = latest_places_[own] = static_cast<int>(program_.places.size());
    program_.places.push_back({static_cast<int>(own[0]), static_cast<int>(own[1]), parent});
  }

  int operand() {
    if (const char first = *in_.here(); first == '-' || std::isdigit(first))
      return linker_.constant(in_.number());
    const Word name = in_.next();
    const Word family = name.substr(0, name.find_last_not_of("0123456789") + 1);
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->registers.find(name); found != scope->registers.end())
        return found->second;
      if (scope->families.contains(family)) return scope->registers[name] = program_.registers++;
    }
    constexpr Word specials[] = {"%tid.x",    "%tid.y",    "%tid.z",   "%ntid.x",      "%ntid.y",
                                 "%ntid.z",   "%ctaid.x",  "%ctaid.y", "%ctaid.z",     "%nctaid.x",
                                 "%nctaid.y", "%nctaid.z", "%laneid",  "%lanemask_ge", "%dynamic_smem_size"};
    if (const auto* found = std::ranges::find(specials, name); found != std::end(specials))
      return found - specials;
    if (name == "_") return sink;
    if (name == "WARP_SZ") return linker_.constant(warp_size);
    const auto variable = linker_.module.variables.find(name);
    if (variable == linker_.module.variables.end()) unsupported(name);
    Lexer declared(variable->second.declaration);
    const Declaration declaration = read_declaration(declared);
    if (declaration.space != Space::shared) return linker_.constant(linker_.module.global(name)->address);
    if (declaration.external) return dynamic_start;
    if (!linker_.shared.contains(name)) linker_.shared[name] = carve(program_.static_shared, declaration);
    return linker_.constant(program_.shared_start + linker_.shared[name]);
  }

  // Reads the operands up to the semicolon into op.r, from `next` on. An address always goes first.
  int read_operands(Op& op, int next) {
    const auto put = [&] {
      if (next == std::ssize(op.r)) unsupported(op.source);
      op.r[next++] = operand();
    };
    while (!in_.take(";")) {
      if (in_.take("[")) {
        op.r[0] = operand();
        if (in_.take("+")) op.offset = static_cast<i64>(in_.number());
        in_.expect("]");
      } else if (in_.take("{")) {
        op.mode = next == 0;
        for (op.count = 0; !in_.take("}"); in_.take(","), ++op.count) put();
      } else {
        put();
      }
      in_.take(",");
    }
    return next;
  }

  [[nodiscard]] Op returning() const {
    Op op;
    op.kind = is_kernel_ ? Kind::exit : Kind::back;
    op.cost = Cost::branch;
    op.r[0] = function_.return_register;
    return op;
  }

  static Space take_space(Mnemonic& m) {
    if (m.take("shared::cta")) return Space::shared;
    return static_cast<Space>(m.take_one({"global", "const", "shared", "local", "param"}) + 1);
  }

  void read_access(Mnemonic& m, Op& op) {
    op.kind = m.name == "st" ? Kind::store : m.name == "ld" || m.name == "ldu" ? Kind::load : Kind::atomic;
    op.cost = Cost::none;  // that depends on the address
    op.space = take_space(m);
    op.type = m.take_type();
    m.take_one({"v2", "v4"});
    op.relaxed = m.take("relaxed");
    program_.polls = program_.polls || (op.relaxed && op.kind == Kind::load);
    while (m.take_one({"nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "volatile", "cta", "gpu", "sys"}) >=
           0) {
    }
    if (op.kind == Kind::atomic) choose_atomic(m, op);
    if (op.type.family == 0 || (op.kind == Kind::atomic && op.combine == nullptr)) unsupported(op.source);
    read_operands(op, m.name == "red" ? 2 : 1);
  }

  void read_call(Op& op) {
    const auto slots = [&] {
      std::vector<Program::Parameter> all;
      for (bool listed = in_.take("("); listed && !in_.take(")"); in_.take(",")) {
        const auto found = scopes_.back().slots.find(in_.next());
        if (found == scopes_.back().slots.end()) unsupported(op.source);
        all.push_back(found->second);
      }
      in_.take(",");
      return all;
    };
    const auto copy = [&](Program::Parameter to, Program::Parameter from) {
      Op move = op;
      move.kind = Kind::copy;
      move.cost = Cost::none;
      move.offset = static_cast<i64>(from.offset);
      move.target = static_cast<int>(to.offset);
      move.count = static_cast<int>(std::min(to.bytes, from.bytes));
      code_.push_back(move);
    };
    const auto results = slots();
    const Word name = in_.next();
    in_.take(",");
    const auto arguments = slots();
    in_.expect(";");
    if (name == "__assertfail") {
      op.kind = Kind::trap;
      return code_.push_back(op);
    }
    const Function& callee = linker_.link(name);
    for (std::size_t i = 0; i < arguments.size(); ++i) copy(callee.parameters.at(i), arguments[i]);
    op.kind = Kind::call;
    op.target = callee.entry;
    op.r[0] = callee.return_register;
    code_.push_back(op);
    for (std::size_t i = 0; i < results.size(); ++i) copy(results[i], callee.results.at(i));
  }

  void read_label(Word name) {
    if (!in_.take(".branchtargets")) {
      if (!labels_.emplace(name, code_.size()).second) unsupported(text("the label ", name, " occurs twice"));
      return;
    }
    for (; !in_.take(";"); in_.take(",")) target_lists_[name].push_back(in_.next());
  }

  void read_statement() {
    in_.here();
    const Word source = Lexer(in_).until(';');
    Op op;
    if (in_.take("@")) {
      op.guard_negated = in_.take("!");
      op.guard = operand();
    }
    const Word word = in_.next();
    if (in_.take(":")) return read_label(word);
    op.source = source;
    op.place = place_;
    Mnemonic m(word);
    const Word name = m.name;
    if (name == "ld" || name == "ldu" || name == "st" || name == "atom" || name == "red") {
      read_access(m, op);
    } else if (name == "bra" || name == "brx" || name == "call" || name == "ret" || name == "exit" ||
               name == "trap") {
      m.take("uni");
      op.cost = Cost::branch;
      if (name == "call" && m.modifiers.empty()) return read_call(op);
      op.kind = name == "bra"    ? Kind::branch
                : name == "trap" ? Kind::trap
                : name == "ret"  ? returning().kind
                                 : Kind::exit;
      op.r[0] = function_.return_register;
      if (m.take("idx")) {
        op.kind = Kind::table_branch;
        op.r[0] = operand();
        in_.expect(",");
      }
      if (name == "bra" || name == "brx") branches_.emplace_back(code_.size(), in_.next());
      in_.expect(";");
    } else if ((name == "bar" || name == "barrier") && m.take("sync")) {
      op.kind = m.take("warp") ? Kind::warp_barrier : Kind::block_barrier;
      op.cost = Cost::barrier;
      m.take("cta");
      const bool aligned = m.take("aligned") || name == "bar";
      if (read_operands(op, 0) != 1) unsupported(source);
      op.mode = aligned && op.kind == Kind::block_barrier;
    } else if ((name == "shfl" || name == "vote") && m.take("sync")) {
      op.kind = name == "shfl" ? Kind::shuffle : Kind::vote;
      op.cost = Cost::exchange;
      m.take_type();
      if (name == "shfl") {
        read_shuffle(op);
      } else {
        op.r[0] = op.r[read_operands(op, 1) - 1];
      }
      op.mode = m.take_one({"up", "down", "bfly", "idx", "all", "any", "uni", "ballot"});
    } else if (name == "nanosleep" || (name == "membar" && m.take("cta"))) {
      // A scan's way to pause. Nothing is taken to be ordered by it, so it can hide no race.
      in_.until(';');
      return in_.expect(";");
    } else if (name == "activemask") {
      op.kind = Kind::active_mask;
      m.take_type();
      read_operands(op, 0);
    } else if (name == "cvta") {
      const bool from_generic = m.take("to");
      const Space space = take_space(m);
      const u64 window = space == Space::shared ? shared_window : space == Space::local ? local_window : 0;
      read_operands(op, 0);
      op.r[2] = linker_.constant(window);
      m.name = from_generic ? "sub" : "add";
      choose_arithmetic(m, op);
      op.cost = Cost::move;
    } else {
      read_operands(op, 0);
      choose_arithmetic(m, op);
    }
    if (!m.modifiers.empty() || (op.kind == Kind::compute && op.compute == nullptr)) unsupported(source);
    code_.push_back(op);
  }

  // Into: mask, result, predicate, value, lane, clamp.
  void read_shuffle(Op& op) {
    op.r[1] = operand();
    if (in_.take("|")) op.r[2] = operand();
    for (const int i : {3, 4, 5, 0}) {
      in_.expect(",");
      op.r[i] = operand();
    }
    in_.expect(";");
  }

  // The functions that it calls are in the program already, and so have lower ranks.
  void append() {
    const int first = function_.entry = static_cast<int>(program_.code.size());
    const auto place_of = [&](Word label) {
      if (!labels_.contains(label)) unsupported(label);
      return first + static_cast<int>(labels_[label]);
    };
    for (const auto& [index, label] : branches_) {
      Op& op = code_[index];
      if (op.kind == Kind::branch) {
        op.target = place_of(label);
        continue;
      }
      op.target = static_cast<int>(program_.tables.size());
      op.count = static_cast<int>(target_lists_[label].size());
      for (const Word target : target_lists_[label]) program_.tables.push_back(place_of(target));
    }
    program_.code.insert(program_.code.end(), code_.begin(), code_.end());
    rank_operations(program_, first);
  }

  Linker& linker_;
  Program& program_;
  Lexer in_;
  Function& function_;
  bool is_kernel_ = false;
  std::vector<Scope> scopes_;
  std::vector<Op> code_;
  std::unordered_map<Word, std::size_t> labels_;
  std::map<Word, std::vector<Word>> target_lists_;
  std::vector<std::pair<std::size_t, Word>> branches_;
  std::map<std::array<u64, 3>, int> latest_places_;
  int place_ = -1;
};

const Function& Linker::link(Word name) {
  const auto [function, fresh] = functions.try_emplace(name);
  if (!module.functions.contains(name)) unsupported(text("a call to ", name));
  if (fresh) Decoder(*this, module.functions[name], function->second).run();
  if (function->second.entry < 0) unsupported(text("recursion in ", name));
  return function->second;
}
// NOLINTEND(misc-no-recursion)

std::string demangled(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

}  // namespace

Program* Module::kernel(const std::string& name) {
  if (!functions.contains(name)) return nullptr;
  std::unique_ptr<Program>& kept = programs[name];
  if (!kept) {
    auto program = std::make_unique<Program>();
    program->module = this;
    program->name = demangled(name);
    program->shared_start = shared_start;
    program->entry = Linker{*this, *program}.link(name).entry;
    kept = std::move(program);
  }
  return kept.get();
}

}  // namespace ptxsim
