#pragma once

// A step as straight-line code in the lanes' primitives, and the lane type that records it. The templates
// that compute on numbers thereby also write the code that does so.

#include <array>
#include <map>
#include <utility>
#include <vector>

#include "kernels/lanes/scalar.hpp"

namespace weightscape {

enum class Code : std::uint8_t {
  constant,
  load,
  store,
  add,
  subtract,
  multiply,
  divide,
  negate,
  mul_add,
  magnitude,
  square_root,
  less,
  less_equal,
  equal,
  both,
  select,
  times_sign,
  shift_to_exponent,
  shift_from_exponent
};

// The arguments of a StepFunction, in their order.
enum class Buffer : std::uint8_t { state, jacobian, numbers, input };

struct Instruction {
  Code code;
  std::array<int, 3> operands{-1, -1, -1};  // earlier instructions
  Buffer buffer = Buffer::state;
  int index = 0;           // in that
  std::uint64_t bits = 0;  // of a constant, as a double

  auto operator<=>(const Instruction&) const = default;
};

using Program = std::vector<Instruction>;

// While one lives, this thread's Recorded values write to it. Equal instructions are written once.
class Recording {
 public:
  Recording() : outer_(std::exchange(current_, this)) {}
  ~Recording() { current_ = outer_; }
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  static Recording& current() { return *current_; }

  int add(const Instruction& instruction);
  [[nodiscard]] bool is_constant(int instruction, double value) const;
  // What the stores need, with or without the Jacobian's. The state is loaded first, so that each store can
  // follow its value at once.
  [[nodiscard]] Program program(bool with_jacobian) const;

 private:
  static inline thread_local Recording* current_ = nullptr;
  Recording* outer_;
  Program all_;
  std::map<Instruction, int> known_;
};

struct RecordedMask {
  int id;

  friend RecordedMask operator&(RecordedMask a, RecordedMask b) {
    return {Recording::current().add({Code::both, {a.id, b.id, -1}})};
  }
};

// See kernels/lanes/scalar.hpp for the primitives.
template <class Real>
struct Recorded {
  int id = -1;

  Recorded() = default;
  explicit Recorded(double value)
      : id(Recording::current().add({.code = Code::constant, .bits = bits_of(value)})) {}
  template <class Other>
  explicit Recorded(Recorded<Other> other) : id(other.id) {}

  static Recorded of(const Instruction& instruction) {
    Recorded result;
    result.id = Recording::current().add(instruction);
    return result;
  }
  static Recorded of(Code code, int a, int b = -1, int c = -1) { return of({code, {a, b, c}}); }
  static Recorded load(Buffer buffer, int index) {
    return of({.code = Code::load, .buffer = buffer, .index = index});
  }
  void store(Buffer buffer, int index) const { of({Code::store, {id, -1, -1}, buffer, index}); }
  [[nodiscard]] bool is(double value) const { return Recording::current().is_constant(id, value); }

  friend Recorded operator+(Recorded a, Recorded b) { return of(Code::add, a.id, b.id); }
  friend Recorded operator-(Recorded a, Recorded b) { return of(Code::subtract, a.id, b.id); }
  friend Recorded operator/(Recorded a, Recorded b) { return of(Code::divide, a.id, b.id); }
  friend Recorded operator-(Recorded a) { return of(Code::negate, a.id); }
  // Factors of 1 are left out, which changes no bits.
  friend Recorded operator*(Recorded a, Recorded b) {
    return a.is(1) ? b : b.is(1) ? a : of(Code::multiply, a.id, b.id);
  }
  friend Recorded mul_add(Recorded a, Recorded b, Recorded c) {
    return a.is(1) ? b + c : b.is(1) ? a + c : of(Code::mul_add, a.id, b.id, c.id);
  }
  friend RecordedMask operator<(Recorded a, Recorded b) { return {of(Code::less, a.id, b.id).id}; }
  friend RecordedMask operator<=(Recorded a, Recorded b) { return {of(Code::less_equal, a.id, b.id).id}; }
  friend RecordedMask operator==(Recorded a, Recorded b) { return {of(Code::equal, a.id, b.id).id}; }
  friend Recorded select(RecordedMask condition, Recorded a, Recorded b) {
    return a.id == b.id ? a : of(Code::select, condition.id, a.id, b.id);
  }
  friend Recorded min(Recorded a, Recorded b) { return select(a < b, a, b); }
  friend Recorded max(Recorded a, Recorded b) { return select(b < a, a, b); }
  friend Recorded magnitude(Recorded a) { return of(Code::magnitude, a.id); }
  friend Recorded square_root(Recorded a) { return of(Code::square_root, a.id); }
  friend Recorded times_sign(Recorded a, Recorded b) { return of(Code::times_sign, a.id, b.id); }
  friend Recorded shift_to_exponent(Recorded a) { return of(Code::shift_to_exponent, a.id); }
  friend Recorded shift_from_exponent(Recorded a, Recorded b) {
    return of(Code::shift_from_exponent, a.id, b.id);
  }
};

template <class Element>
struct LaneTraits<Recorded<Element>> {
  using Real = Element;
  using Mask = RecordedMask;
  static constexpr int count = 1;
};

}  // namespace weightscape
