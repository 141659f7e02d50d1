#include "host/compiler/ptx.hpp"

#include <bit>

#include "host/text.hpp"

namespace weightscape {
namespace {

constexpr std::string_view marker = "// weightscape ";

// Where a kernel keeps one buffer of a step: a register for each of its first entries, and an address.
struct Place {
  Names registers;
  std::string address;
};

// Every instruction names its rounding, which keeps the driver from fusing any two.
class PtxPrinter {
 public:
  PtxPrinter(bool single, std::array<Place, 4> places, std::string& ptx)
      : single_(single),
        width_(single ? 32 : 64),
        real_(single ? "ftz.f32" : "f64"),
        places_(std::move(places)),
        ptx_(ptx) {}

  // Its slots are registers.
  void print(const Routine& routine) {
    ptx_ += "{\n";
    if (routine.slots > 0) {
      ptx_ += text(".reg .b{} %slot<{}>;\n.reg .pred %goes_on;\n", width_, routine.slots);
      Names& slots = places_[static_cast<std::size_t>(scratch)].registers;
      slots.clear();
      for (int k = 0; k < routine.slots; ++k) slots.push_back(text("%slot{}", k));
    }
    for (const Routine::Phase& phase : routine.phases) {
      const std::size_t label = ptx_.size();
      if (phase.repeats) {
        ptx_ += text("$test{0}:\nsetp.gt.{1} %goes_on, %slot0, {2};\n@!%goes_on bra $done{0};\n", label,
                     real_, single_ ? "0f00000000" : "0d0000000000000000");
      }
      print(phase.program);
      if (phase.repeats) ptx_ += text("bra $test{0};\n$done{0}:\n", label);
    }
    ptx_ += "}\n";
  }

 private:
  void print(const Program& program) {
    ptx_ += text("{{\n.reg .b{0} %step<{1}>;\n.reg .pred %mask<{1}>;\n.reg .b64 %wide;\n", width_,
                 program.size() + 1);
    for (int k = 0; k < std::ssize(program); ++k) ptx_ += instruction(program[k], k) + ";\n";
    ptx_ += "}\n";
  }

  [[nodiscard]] std::string access(const Instruction& one, const std::string& value) const {
    const Place& place = places_[static_cast<std::size_t>(one.buffer)];
    const bool loads = one.code == Code::load;
    if (one.index < std::ssize(place.registers)) {
      const std::string& held = place.registers[one.index];
      return text("mov.b{} {}, {}", width_, loads ? value : held, loads ? held : value);
    }
    if (one.buffer == Buffer::input && single_)
      return text("ld.f64 %wide, [{}+{}];\ncvt.rn.ftz.f32.f64 {}, %wide", place.address, 8 * one.index,
                  value);
    const std::string address = text("[{}+{}]", place.address, width_ / 8 * one.index);
    return loads ? text("ld.f{} {}, {}", width_, value, address)
                 : text("st.f{} {}, {}", width_, address, value);
  }

  [[nodiscard]] std::string instruction(const Instruction& one, int own) const {
    const auto [a, b, c] = one.operands;
    const auto arithmetic = [&](std::string_view name) {
      std::string line = text("{}.{} %step{}", name, real_, own);
      for (const int operand : one.operands) line += operand < 0 ? "" : text(", %step{}", operand);
      return line;
    };
    const auto compare = [&, a = a, b = b](std::string_view relation) {
      return text("setp.{}.{} %mask{}, %step{}, %step{}", relation, real_, own, a, b);
    };
    const int mantissa = single_ ? Format<float>::mantissa : Format<double>::mantissa;
    switch (one.code) {
      case Code::constant:
        return single_ ? text("mov.f32 %step{}, 0f{:08X}", own,
                              bits_of(static_cast<float>(std::bit_cast<double>(one.bits))))
                       : text("mov.f64 %step{}, 0d{:016X}", own, one.bits);
      case Code::load:
        return access(one, text("%step{}", own));
      case Code::store:
        return access(one, text("%step{}", a));
      case Code::add:
        return arithmetic("add.rn");
      case Code::subtract:
        return arithmetic("sub.rn");
      case Code::multiply:
        return arithmetic("mul.rn");
      case Code::divide:
        return arithmetic("div.rn");
      case Code::negate:
        return arithmetic("neg");
      case Code::mul_add:
        return arithmetic("fma.rn");
      case Code::magnitude:
        return arithmetic("abs");
      case Code::square_root:
        return arithmetic("sqrt.rn");
      case Code::less:
        return compare("lt");
      case Code::less_equal:
        return compare("le");
      case Code::equal:
        return compare("eq");
      case Code::both:
        return text("and.pred %mask{}, %mask{}, %mask{}", own, a, b);
      case Code::either:
        return text("or.pred %mask{}, %mask{}, %mask{}", own, a, b);
      case Code::invert:
        return text("not.pred %mask{}, %mask{}", own, a);
      case Code::select:
        return text("selp.b{} %step{}, %step{}, %step{}, %mask{}", width_, own, b, c, a);
      case Code::times_sign:
        return text("and.b{0} %step{1}, %step{3}, 0x{4:X};\nxor.b{0} %step{1}, %step{1}, %step{2}", width_,
                    own, a, b, std::uint64_t{1} << (width_ - 1));
      case Code::shift_to_exponent:
        return text("shl.b{} %step{}, %step{}, {}", width_, own, a, mantissa);
      case Code::shift_from_exponent:
        break;
    }
    return text("shr.u{0} %step{1}, %step{2}, {4};\nor.b{0} %step{1}, %step{1}, %step{3}", width_, own, a, b,
                mantissa);
  }

  bool single_;
  int width_;
  std::string real_;
  std::array<Place, 4> places_;
  std::string& ptx_;
};

}  // namespace

std::string fill_markers(std::string_view kernel, const std::array<Routine, 3>& by_gap, bool single) {
  std::string ptx;
  for (std::size_t at = 0; (at = kernel.find(marker)) != std::string_view::npos;) {
    ptx += kernel.substr(0, at);
    kernel.remove_prefix(at + marker.size());
    const Names parts = split(kernel.substr(0, kernel.find('\n')), '|');
    kernel.remove_prefix(kernel.find('\n'));
    std::array<Place, 4> places;
    for (std::size_t buffer = 0; buffer < places.size(); ++buffer) {
      for (const std::string& word : split(parts.at(1 + buffer), ' ')) {
        if (word.starts_with('@')) places[buffer].address = word.substr(1);
        if (word.starts_with('%')) places[buffer].registers.push_back(word);
      }
    }
    PtxPrinter(single, places, ptx).print(by_gap.at(std::stoul(parts[0])));
  }
  return ptx += kernel;
}

}  // namespace weightscape
