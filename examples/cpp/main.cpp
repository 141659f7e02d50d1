// Prints the largest Lyapunov exponent of the Henon map along a line.

#include <cstdio>
#include <weightscape/weightscape.hpp>

namespace ws = weightscape::api;

constexpr const char* study = R"(
  axis = [{name = "a", from = 1, to = 1.4, count = 5}]

  [network]
  form = "activity"
  activation = ["square", "identity"]
  weights = [["-a", 0.3], [0, 0]]
  linear = [[0, 0], [1, 0]]
  bias = [1, 0]
  start = [0, 0]
)";

int main() {
  try {
    const ws::Result map = ws::map(ws::Toml{study}, {.set = {"run.steps=1000000"}});
    const ws::Array& exponents = map.arrays.at("lyapunov");
    for (std::int64_t cell = 0; cell < exponents.shape[0]; ++cell)
      std::printf("%.1f %.5f\n", map.arrays.at("a").as()[cell], exponents.as()[cell * exponents.shape[1]]);
  } catch (const ws::InputError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
