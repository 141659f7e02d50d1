// Each function of the formulas and its derivative, as compiled for this processor, against the C library in
// long double. docs/equations.md states these bounds.

#include "kernels/cpu/cpu_device.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

using Exact = long double;

struct Case {
  std::string formula;
  double low, high;
  std::function<Exact(Exact)> value, slope;
  // The error is so many epsilons of the result's size plus `floor`, times 1 + growth |x|.
  double epsilons = 4, floor = 0, growth = 0;
};

const std::vector<Case> cases{
    {"exp(x)", -80, 80, expl, expl, 3, 0, 0.3},
    {"log(x)", 1e-30, 1e30, logl, [](Exact x) { return 1 / x; }},
    {"log(x)", 0.5, 2, logl, [](Exact x) { return 1 / x; }},
    {"sqrt(x)", 1e-30, 1e30, sqrtl, [](Exact x) { return 0.5 / sqrtl(x); }},
    {"sin(x)", -100, 100, sinl, cosl, 2, 1},
    {"cos(x)", -100, 100, cosl, [](Exact x) { return -sinl(x); }, 2, 1},
    {"tan(x)", -1.5, 1.5, tanl, [](Exact x) { return 1 / powl(cosl(x), 2); }, 8},
    {"atan(x)", -20, 20, atanl, [](Exact x) { return 1 / (1 + x * x); }},
    {"atan(x)", 1e-9, 1e9, atanl, [](Exact x) { return 1 / (1 + x * x); }},
    {"atan2(x, -0.75)", -9, 9, [](Exact x) { return atan2l(x, -0.75); },
     [](Exact x) { return -0.75 / (x * x + 0.5625); }},
    {"atan2(-0.75, x)", -9, 9, [](Exact x) { return atan2l(-0.75, x); },
     [](Exact x) { return 0.75 / (x * x + 0.5625); }},
    {"sinh(x)", -80, 80, sinhl, coshl, 5, 0, 0.3},
    {"sinh(x)", 1e-20, 1, sinhl, coshl, 5},
    {"cosh(x)", -80, 80, coshl, sinhl, 5, 0, 0.3},
    {"tanh(x)", -30, 30, tanhl, [](Exact x) { return 1 / powl(coshl(x), 2); }, 5, 0, 0.3},
    {"logistic(x)", -60, 60, [](Exact x) { return 1 / (1 + expl(-x)); },
     [](Exact x) { return 0.25 / powl(coshl(x / 2), 2); }, 5, 0, 0.3},
    {"gauss(x)", -8, 8, [](Exact x) { return expl(-x * x); }, [](Exact x) { return -2 * x * expl(-x * x); },
     5, 0, 2},
    {"erf(x)", -8, 8, erfl, [](Exact x) { return M_2_SQRTPIl * expl(-x * x); }, 5, 0, 2},
    {"x^2.5", 0.01, 100, [](Exact x) { return powl(x, 2.5); }, [](Exact x) { return 2.5 * powl(x, 1.5); },
     24},
    {"1.5^x", -20, 20, [](Exact x) { return powl(1.5, x); }, [](Exact x) { return powl(1.5, x) * logl(1.5); },
     24},
    {"x^-3", -5, 5, [](Exact x) { return powl(x, -3); }, [](Exact x) { return -3 * powl(x, -4); }},
    {"x^(3 + floor(x/9))", -5, 5, [](Exact x) { return powl(x, x < 0 ? 2 : 3); },
     [](Exact x) { return x < 0 ? 2 * x : 3 * x * x; }, 48},
    {"1 / x", -5, 5, [](Exact x) { return 1 / x; }, [](Exact x) { return -1 / (x * x); }},
    {"mod(x, 1.5) + 0", -50, 50, [](Exact x) { return x - 1.5 * floorl(x / 1.5); }, [](Exact) { return 1; },
     1, 1},
    {"mod(7, x)", 1, 9, [](Exact x) { return fmodl(7, x); }, [](Exact x) { return -floorl(7 / x); }, 4, 1},
    {"floor(x) + sign(x)", -9, 9, [](Exact x) { return floorl(x) + (x < 0 ? -1 : 1); },
     [](Exact) { return 0; }, 0},
    {"min(x, 1) + 2*max(abs(x), 2)", -4, 4, [](Exact x) { return fminl(x, 1) + 2 * fmaxl(fabsl(x), 2); },
     [](Exact x) {
       return x < -2 ? -1 : x < 1 ? 1 : x < 2 ? 0 : 2;
     }},
    {"(x < 1) + 2*(x >= 2) + 4*(x > 0) + 8*(x <= -1)", -3, 3,
     [](Exact x) {
       return x <= -1 ? 9 : x <= 0 ? 1 : x < 1 ? 5 : x < 2 ? 4 : 6;
     },
     [](Exact) { return 0; }, 0},
};

template <class Real>
class OneVariable {
 public:
  explicit OneVariable(const std::string& formula)
      : family_(
            parse_study(text("network = {{time = 'discrete', equations = \"x' = {}\"}}\nrun.precision = '{}'",
                             formula, is_single<Real> ? "single" : "double"))),
        step_(
            family_.shape()
                .equations.compiler->machine_code({is_single<Real>, 1, usable_instruction_sets().size() > 1})
                .step) {}

  std::pair<Real, Real> operator()(Real x) const {
    Real slope = 0;
    step_(&x, &slope, nullptr, nullptr);
    return {x, slope};
  }

 private:
  Family family_;
  StepFunction step_;
};

template <class Real>
void check(const Case& one) {
  const OneVariable<Real> function(one.formula);
  std::mt19937_64 random(1);
  double worst = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    const double share = std::uniform_real_distribution()(random);
    const auto x = static_cast<Real>(one.low > 0 ? one.low * std::pow(one.high / one.low, share)
                                                 : std::lerp(one.low, one.high, share));
    const auto [value, slope] = function(x);
    for (const auto& [found, exact] : {std::pair(value, one.value(x)), {slope, one.slope(x)}}) {
      if (found == exact) continue;
      const Exact unit = Limits<Real>::epsilon * (fabsl(exact) + one.floor) * (1 + one.growth * std::abs(x));
      worst = std::isnan(found) ? inf : std::max(worst, static_cast<double>(fabsl(found - exact) / unit));
    }
  }
  EXPECT_LE(worst, one.epsilons) << one.formula << (is_single<Real> ? " in single" : " in double");
}

TEST(Functions, AndTheirDerivativesAreWithinTheirStatedErrors) {
  for (const Case& one : cases) {
    check<double>(one);
    check<float>(one);
  }
}

TEST(Functions, AreRightAtTheEndsOfTheirDomains) {
  const std::vector<std::tuple<std::string, double, double>> ends{{"exp(x)", 800, inf},
                                                                  {"exp(x)", -800, 0},
                                                                  {"log(x)", 0, -inf},
                                                                  {"log(x)", inf, inf},
                                                                  {"log(x)", 1.7e308, std::log(1.7e308)},
                                                                  {"x^2.5", 0, 0},
                                                                  {"x^0", 0, 1},
                                                                  {"atan2(x, x)", 0, 0},
                                                                  {"atan(x)", inf, M_PI / 2},
                                                                  {"erf(x)", -1e200, -1},
                                                                  {"mod(x, 1)", -1e-30, 0},
                                                                  {"mod(x, 3)", 6, 0},
                                                                  {"floor(x)", -0.5, -1},
                                                                  {"floor(x)", 1e300, 1e300},
                                                                  {"sign(x)", 0, 0},
                                                                  {"-x^2 + 2^3^2", 3, 503}};
  for (const auto& [formula, x, value] : ends)
    EXPECT_DOUBLE_EQ(OneVariable<double>(formula)(x).first, value) << formula;
  for (const char* outside :
       {"log(x)", "sqrt(x)", "x^0.3", "mod(1, x)", "mod(1e20*x, 1)", "max(sqrt(x), 0)", "min(0, log(x))",
        "if(sqrt(x) > 1, 1, 2)", "sign(sqrt(x))", "relu(sqrt(x))", "clip(sqrt(x))", "tent(sqrt(x))",
        "atan(sqrt(x))", "erf(sqrt(x))", "exp(sqrt(x))", "floor(sqrt(x))", "sqrt(x)^0"})
    EXPECT_TRUE(std::isnan(OneVariable<double>(outside)(-2).first)) << outside;
}

}  // namespace
}  // namespace weightscape
