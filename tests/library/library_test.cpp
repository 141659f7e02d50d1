#include <thread>

#include "tests/support.hpp"
#include "tools/library/weightscape/weightscape.hpp"

namespace weightscape {
namespace {

const api::Toml line{R"(
  network = {activation = 'identity', weights = [['w']]}
  axis = [{name = 'w', values = [0.5, 0.25]}])"};

const api::Toml memory{R"(
  network = {activation = 'tent', weights = [['p', 1], [0.1, 0.2]], drive = [0]}
  axis = [{name = 'p', from = 0.6, to = 0.9, count = 8}]
  run = {steps = 500}
  memory = {inputs = ['p'], low = [0.6], high = [0.9]})"};

const api::Table prototypes{.width = 1, .values = {0.65, 0.85}, .labels = {"low", "high"}};

void expect_same_arrays(const api::Result& first, const api::Result& second) {
  ASSERT_EQ(first.arrays.size(), second.arrays.size());
  for (const auto& [name, array] : first.arrays) {
    const api::Array& other = second.arrays.at(name);
    EXPECT_EQ(array.shape, other.shape) << name;
    if (std::holds_alternative<std::vector<double>>(array.values)) {
      EXPECT_TRUE(same_bits(array.as(), other.as())) << name;
    } else {
      EXPECT_EQ(array.values, other.values) << name;
    }
  }
}

void expect_same(const api::Result& first, const api::Result& second) {
  EXPECT_EQ(first.attributes, second.attributes);
  expect_same_arrays(first, second);
}

std::string refusal_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const api::InputError& error) {
    return error.what();
  }
  return "";
}

TEST(Library, AResultIsTheSameInMemoryAndFromItsFile) {
  const TemporaryFolder folder;
  const api::Result held = api::map(line);
  EXPECT_NEAR(held.arrays.at("lyapunov").as()[1], std::log(0.25), 1e-12);
  EXPECT_EQ(held.arrays.at("lyapunov").dimensions, (Names{"w", "exponent"}));
  const api::Result written = api::map(folder.write("line.toml", line.text), {.output = folder / "map.h5"});
  EXPECT_EQ(written.summary.at<std::int64_t>("stable"), 2);
  EXPECT_EQ(held.summary.at<std::int64_t>("stable"), 2);
  expect_same(api::read(written.file), held);
}

TEST(Library, AnInputIsTheSameInMemoryAndFromItsFile) {
  const TemporaryFolder folder;
  expect_same(api::storage_set(api::map(memory), {}, {.checks = 20}),
              api::storage_set(api::map(memory, {.output = folder / "map.h5"}), {}, {.checks = 20}));
  const api::Result recalled = api::recall(api::store(memory, prototypes), prototypes);
  expect_same(recalled,
              api::recall(api::store(memory, prototypes, {.output = folder / "bank.h5"}), prototypes));
  EXPECT_EQ(recalled.arrays.at("recalled_label").as<std::string>(), prototypes.labels);
  expect_same_arrays(api::read(api::repack(recalled, {.output = folder / "recall.h5"}).file), recalled);
  EXPECT_EQ(api::info(recalled).at<std::int64_t>("right_label"), 2);
}

TEST(Library, PartOfAMapIsPickedByName) {
  EXPECT_NEAR(api::spectrum(line, {}, {.at = {{"w", 0.3}}}).summary.at<std::vector<double>>("lyapunov")[0],
              std::log(0.25), 1e-12);
  EXPECT_EQ(api::map(api::study(line, {}, {{"w", 0.5}})).summary.at<std::int64_t>("cells"), 1);
}

TEST(Library, ItsCallerCanStopAJob) {
  std::stop_source stop;
  EXPECT_THROW(api::map(line, {.set = {"run.steps=1e13"},
                               .progress = [&](double, double, std::string_view) { stop.request_stop(); },
                               .stop = stop.get_token()}),
               api::Stopped);
  EXPECT_THROW(api::map(line, {.set = {"run.steps=1e13"}, .time_limit = 0.05}), api::Stopped);
}

TEST(Library, ThreadsMayRunJobsAtOnce) {
  std::vector<api::Result> results(3);
  {
    std::vector<std::jthread> threads;
    for (api::Result& result : results) threads.emplace_back([&] { result = api::map(line); });
  }
  for (const api::Result& result : results)
    EXPECT_NEAR(result.arrays.at("lyapunov").as()[0], std::log(0.5), 1e-12);
}

TEST(Library, ARefusalNamesTheMemberAtFault) {
  const TemporaryFolder folder;
  const api::Result map = api::map(memory);
  EXPECT_CONTAINS(refusal_of([&] { api::map(line, {.output = folder.write("taken", "")}); }),
                  "add .force = true");
  EXPECT_CONTAINS(refusal_of([&] { api::map(line, {.threads = -1}); }), ".threads = -1");
  EXPECT_CONTAINS(refusal_of([&] { api::map(line, {.time_limit = NAN}); }), ".time_limit");
  EXPECT_CONTAINS(refusal_of([&] { api::storage_set(map, {}, {.min_share = 2}); }), ".min_share = 2");
  EXPECT_CONTAINS(refusal_of([&] { api::storage_set(map, {}, {.checks = 0}); }), ".checks = 0");
  EXPECT_CONTAINS(refusal_of([&] { api::learn(memory, prototypes, {}, {.epochs = 0}); }), ".epochs = 0");
  EXPECT_CONTAINS(refusal_of([&] { api::design(memory, {}, {.activations = {}}); }), ".activations");
  EXPECT_CONTAINS(refusal_of([&] { api::recall(map, prototypes); }), "store() makes one");
  EXPECT_CONTAINS(refusal_of([&] { api::merge({map}, {}); }), ".output is required");
  EXPECT_CONTAINS(refusal_of([&] { api::storage_set(memory); }), "this is a study");
}

TEST(Library, AResultThatWasTamperedWithIsRefused) {
  const auto refusal_after = [map = api::map(memory)](const std::function<void(api::Result&)>& change) {
    api::Result changed = map;
    change(changed);
    return refusal_of([&] { api::storage_set(changed); });
  };
  EXPECT_CONTAINS(
      refusal_after([](api::Result& map) { map.arrays.at("lyapunov").values = std::vector{1.0}; }),
      "do not fill");
  EXPECT_CONTAINS(refusal_after([](api::Result& map) { map.arrays.at("lyapunov").shape = {2, 8}; }),
                  "do not agree");
  EXPECT_CONTAINS(
      refusal_after([](api::Result& map) { map.arrays.at("status").values = std::vector(8, 0.5); }),
      "'status'");
  EXPECT_CONTAINS(refusal_after([](api::Result& map) { map.arrays.erase("regime"); }), "'regime' is missing");
  EXPECT_CONTAINS(refusal_after([](api::Result& map) { map.attributes.clear(); }),
                  "not a weightscape result");
}

}  // namespace
}  // namespace weightscape
