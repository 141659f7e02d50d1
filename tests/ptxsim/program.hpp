#pragma once

// A kernel, with all that it calls, decoded from PTX into one flat list of operations.

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace ptxsim {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;

struct Fault {
  cudaError_t code;
  std::string message;
};

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(cudaError_t code, const Parts&... parts) {
  throw Fault{code, text(parts...)};
}

using Lanes = u32;
inline constexpr int warp_size = 32;

// Every value is kept in 64 bits, of which a reader takes as many as its type has. A predicate has one.
struct alignas(64) Register {
  u64 lane[warp_size];
};

template <class Body>
[[gnu::always_inline]] inline void each_lane(Lanes lanes, const Body& body) {
  for (; lanes != 0; lanes &= lanes - 1) body(__builtin_ctz(lanes));
}

// The first registers of every program.
enum Special : std::uint8_t {
  tid_x,
  tid_y,
  tid_z,
  ntid_x,
  ntid_y,
  ntid_z,
  ctaid_x,
  ctaid_y,
  ctaid_z,
  nctaid_x,
  nctaid_y,
  nctaid_z,
  lane_id,
  lanes_from_own,
  dynamic_bytes,
  dynamic_start,
  carry,
  sink,
  special_count
};

// Generic addresses from these on belong to the other spaces. No host pointer lies there.
inline constexpr u64 shared_window = u64{0x51} << 56, local_window = u64{0x52} << 56,
                     param_window = u64{0x53} << 56;

enum class Space : std::uint8_t { generic, global, constant, shared, local, param };

enum class Kind : std::uint8_t {
  compute,
  load,
  store,
  atomic,
  copy,
  active_mask,
  branch,
  table_branch,
  call,
  back,
  exit,
  trap,
  block_barrier,
  warp_barrier,
  shuffle,
  vote
};

enum class Cost : std::uint8_t {
  fp64,
  fp64_divide,
  fp32,
  sfu,
  convert,
  integer,
  select,
  move,
  branch,
  barrier,
  exchange,
  param,
  global_load,
  global_store,
  shared_load,
  shared_store,
  local_load,
  local_store,
  atomic,
  none
};
inline constexpr std::array cost_names{
    "fp64",        "fp64_divide",  "fp32",       "sfu",         "convert", "int",         "select",
    "move",        "branch",       "barrier",    "exchange",    "param",   "global_load", "global_store",
    "shared_load", "shared_store", "local_load", "local_store", "atomic"};

enum Exchange : std::uint8_t { up, down, butterfly, indexed, all, any, uniform, ballot };

struct Type {
  char family = 0;  // b, u, s, f, or p for a predicate
  std::uint8_t bytes = 0;
};

struct Op {
  void (*compute)(const Op&, Register*, Lanes) = nullptr;
  Kind kind = Kind::compute;
  Cost cost = Cost::integer;
  Space space = Space::generic;
  bool guard_negated = false;
  bool relaxed = false;  // a load or store that is atomic
  Type type, from;
  int guard = -1;
  int rounding = 0;  // as for fesetround, where nearest is 0
  int mode = 0;      // the instruction's own
  // Destinations, then sources. For memory: the address, then the values. For a warp's collective: the mask
  // first.
  int r[6] = {sink, sink, sink, sink, sink, sink};
  int count = 1;   // of a vector's elements, a table's targets or a copy's bytes
  int target = 0;  // of a branch or call
  int rank = 0;    // the lanes at the lowest rank go first, which brings them together again
  i64 offset = 0;
  u64 (*combine)(u64 old, u64 a, u64 b) = nullptr;
  u64 issued = 0;
  int place = -1;
  std::string_view source;
};

// A line of the source, known under -lineinfo, and the line into which it was inlined.
struct Place {
  int file, line, parent;
};

struct Counts {
  u64 launches = 0, threads = 0;
  std::array<u64, cost_names.size() + 1> warps{}, lanes{};  // instructions, by Cost
  u64 sectors = 0, least_sectors = 0, wavefronts = 0, least_wavefronts = 0;
  u64 most_shared = 0;
};

struct Module;

struct Program {
  const Module* module;
  std::string name;  // demangled
  std::vector<Op> code;
  std::vector<int> tables;
  std::vector<Place> places;
  int entry = 0;
  int registers = special_count;
  std::map<u64, int> constants;
  struct Parameter {
    std::size_t offset, bytes;
  };
  std::vector<Parameter> parameters;
  std::size_t parameter_bytes = 0, local_bytes = 0, static_shared = 0;
  std::size_t shared_start = 0;
  unsigned most_threads = 1024;
  bool polls = false;  // its blocks may wait for earlier ones, as those of a scan do

  int machine_registers = 0;  // from the cubin, if there is one for the card
  int granted_shared = -1;    // by cudaFuncSetAttribute
  Counts counts;
  std::vector<std::vector<Register>> files;  // of each warp, kept between launches

  [[nodiscard]] std::string where(const Op& op) const;
};

// A PTX text as one device has loaded it.
struct Module {
  Module(std::shared_ptr<const std::string> ptx, int device, std::size_t shared_start);
  // Decodes it at first use. Null if there is no such kernel.
  Program* kernel(const std::string& name);

  struct Variable {
    std::string_view declaration;
    u64 address = 0;
    std::size_t bytes = 0;
  };
  Variable* global(std::string_view name);

  std::shared_ptr<const std::string> ptx;
  int device;
  std::size_t shared_start;
  int target = 0;
  std::map<std::string_view, std::string_view> functions;
  std::map<std::string_view, Variable> variables;
  std::map<int, std::string_view> files;
  std::map<std::string, std::unique_ptr<Program>> programs;
};

// An instruction's name and modifiers. Each must be taken, or the instruction is refused.
struct Mnemonic {
  explicit Mnemonic(std::string_view word);
  bool take(std::string_view modifier);
  // The position in the list of the one that was taken, or -1.
  int take_one(std::initializer_list<std::string_view> list);
  Type take_type();

  std::string_view name;
  std::vector<std::string_view> modifiers;
};

// In arithmetic.cpp and atomics.cpp. Both leave the operation without a function if they do not know the
// instruction.
void choose_arithmetic(Mnemonic& mnemonic, Op& op);
void choose_atomic(Mnemonic& mnemonic, Op& op);

// In order.cpp. Ranks the operations of one function, which ends the code so far.
void rank_operations(Program& program, int first);

struct Launch {
  Program* program;
  int device;
  dim3 grid, block;
  std::size_t dynamic_shared;
  std::vector<std::byte> parameters;
};

// In execute.cpp.
void execute(const Launch& launch);
// In counts.cpp.
void report_counts(const Program& program);

}  // namespace ptxsim
