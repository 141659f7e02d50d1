#include "tests/support.hpp"

namespace weightscape {
namespace {

constexpr std::string_view base = R"([network]
activation = "tanh"
weights = [["p", 1], [2, "0.5*q - 1"]]
[parameters]
q = 1
[[axis]]
name = "p"
from = 0
to = 1
count = 5
)";

const Names names{"a", "b", "c", "e", "g", "h"};

TEST(Affine, ReadsWhatPeopleWrite) {
  EXPECT_EQ(parse_affine("1 - c", names), (Affine{1, {{"c", -1}}}));
  EXPECT_EQ(parse_affine("0.5*g + h*0.1", names), (Affine{0, {{"g", 0.5}, {"h", 0.1}}}));
  EXPECT_EQ(parse_affine(" -(2 - a) / 4 + 1e-1 ", names), (Affine{-0.4, {{"a", 0.25}}}));
  for (const char* wrong : {"", "z", "a/0", "2a", "a +", "(a", "a^", "sin a", "1/0", "1e999", "a b"}) {
    EXPECT_CONTAINS(refusal([&] { parse_affine(wrong, names); }), "cannot read");
  }
  EXPECT_CONTAINS(refusal([] { parse_affine(std::string(100000, '('), names); }), "too deeply");
}

TEST(Affine, AnyTextIsRefusedOrSurvivesARoundTrip) {
  std::mt19937_64 random(1);
  constexpr std::string_view letters = "ab0137.e+-*/^() ";
  int accepted = 0;
  for (int trial = 0; trial < 20000; ++trial) {
    std::string expression(1 + random() % 8, ' ');
    for (char& letter : expression) letter = letters[random() % letters.size()];
    Affine affine;
    if (refusal([&] { affine = parse_affine(expression, names); }) != "accepted") continue;
    ++accepted;
    ASSERT_EQ(parse_affine(to_text(affine), names), affine) << expression;
  }
  EXPECT_GT(accepted, 1000);
}

TEST(Study, SurvivesARoundTrip) {
  std::mt19937_64 random(2);
  for (int size = 2; size < 8; ++size) {
    Study study =
        random_study({size, size % 2 == 0, size > 4, {Activation::sin, Activation::relu}, 1e18, {1}}, random);
    study.run.seed = INT64_MAX - size;
    const Study again = parse_study(to_toml(study));
    EXPECT_EQ(again.network.weights, study.network.weights);
    EXPECT_EQ(again.network.linear, study.network.linear);
    EXPECT_EQ(again.run.seed, study.run.seed);
    EXPECT_EQ(to_toml(again), to_toml(study));
  }
}

TEST(Study, SettingsOverrideAndPin) {
  const Study study = parse_study(
      base, "s", {"run.precision=single", "run.steps=1e3", "axis.p.count=9", "network.weights[0][1]=.5"});
  EXPECT_TRUE(study.run.single);
  EXPECT_EQ(study.run.steps, 1000);
  EXPECT_EQ(study.axes[0].count, 9);
  EXPECT_TRUE(study.network.weights[1].is(0.5));
  EXPECT_TRUE(parse_study(base, "s", {"parameters.p=0.3"}).axes.empty());
  EXPECT_CONTAINS(refusal([] { parse_study(base, "s", {"run.stpes=5"}); }),
                  ".set = {run.stpes=5}: run: unknown key 'stpes'. Did you mean 'steps'?");
  EXPECT_CONTAINS(refusal([] { parse_study(base, "s", {"parameters.qq=5"}); }),
                  "nothing in the network depends on 'qq'");
}

TEST(Study, DifferencesAreNamed) {
  const std::string changed = to_toml(parse_study(base, "s", {"run.steps=7", "axis.p.to=2"}));
  EXPECT_EQ(study_differences(to_toml(parse_study(base)), changed),
            (Names{"axis[0].to (1 there, 2 here)", "run.steps (10000 there, 7 here)"}));
}

TEST(Study, ArraysComeFromFilesBesideIt) {
  const TemporaryFolder folder;
  const auto weights_of = [&](std::string_view table) {
    (void)folder.write("w.csv", table);
    return read_study_file(folder.write("s.toml", base),
                           {text("network.weights={}", (folder / "w.csv").string())})
        .network.weights;
  };
  for (const char* table : {"p,1\n2,0.5*q-1\n", "Weights\n\nfrom 0;from 1\np;1,0\n2;0.5*q - 1\n",
                            "0,1\np,1.0\n2.0,0.5*q-1\n", ",0,1\n0,p,1\n1,2,0.5*q-1\n"}) {
    EXPECT_EQ(weights_of(table), parse_study(base).network.weights) << table;
  }
  (void)folder.write("bias.csv", "0.5\n-1\n");
  const auto path =
      folder.write("s.toml", "[network]\nactivation = 'tanh'\nweights = [[1, 2], [3, 4]]\nbias = 'bias.csv'");
  EXPECT_EQ(read_study_file(path).network.bias, (Affines{{0.5, {}}, {-1, {}}}));
  EXPECT_CONTAINS(refusal([&] { weights_of("p,1\n2,\n3,q\n"); }), "w.csv:2: the cell in column 2 is empty");
}

}  // namespace
}  // namespace weightscape
