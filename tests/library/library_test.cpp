#include <thread>

#include "tests/support.hpp"
#include "tools/library/weightscape/weightscape.hpp"

namespace weightscape {
namespace {

constexpr const char* line = R"(
  network = {activation = 'identity', weights = [['w']]}
  axis = [{name = 'w', values = [0.5, 0.25]}])";

TEST(Library, AResultIsTheSameInMemoryAndFromItsFile) {
  const TemporaryFolder folder;
  const api::Result held = api::run({.command = "map", .study = line});
  EXPECT_NEAR(held.arrays.at("lyapunov").as()[1], std::log(0.25), 1e-12);
  EXPECT_EQ(held.arrays.at("lyapunov").dimensions, (Names{"w", "exponent"}));
  const api::Result written = api::run({.command = "map",
                                        .files = {folder.write("line.toml", line)},
                                        .options = {{"output", folder / "map.h5"}}});
  EXPECT_CONTAINS(written.summary, "\"cells\":2");
  const api::Result read = api::read(folder / "map.h5");
  EXPECT_EQ(read.attributes, held.attributes);
  ASSERT_EQ(read.arrays.size(), held.arrays.size());
  for (const auto& [name, array] : held.arrays) {
    EXPECT_EQ(read.arrays.at(name).values, array.values) << name;
    EXPECT_EQ(read.arrays.at(name).shape, array.shape) << name;
  }
}

TEST(Library, ItsCallerCanStopAJob) {
  std::stop_source stop;
  EXPECT_THROW(api::run({.command = "map",
                         .options = {{"set", "run.steps=1e13"}},
                         .study = line,
                         .progress = [&](double, double, const std::string&) { stop.request_stop(); },
                         .stop = stop.get_token()}),
               api::Stopped);
}

TEST(Library, ThreadsMayRunJobsAtOnce) {
  std::vector<api::Result> results(3);
  {
    std::vector<std::jthread> threads;
    for (api::Result& result : results)
      threads.emplace_back([&] { result = api::run({.command = "map", .study = line}); });
  }
  for (const api::Result& result : results)
    EXPECT_NEAR(result.arrays.at("lyapunov").as()[0], std::log(0.5), 1e-12);
}

TEST(Library, BadJobsAreRefused) {
  for (const api::Job& job :
       std::vector<api::Job>{{.command = "mop"},
                             {.command = "map"},
                             {.command = "map", .files = {"extra"}, .study = line},
                             {.command = "devices", .study = line},
                             {.command = "map", .options = {{"force", "yes"}}, .study = line}}) {
    EXPECT_THROW(api::run(job), api::InputError) << job.command;
  }
}

}  // namespace
}  // namespace weightscape
