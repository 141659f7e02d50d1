#include "host/device/cores.hpp"
#include "host/file/result.hpp"
#include "host/job/ledger.hpp"
#include "host/map/map.hpp"
#include "host/output/file_job.hpp"
#include "tests/support.hpp"

namespace weightscape {
namespace {

TEST(Shard, PartsAreEvenAndHoldEachItemOnce) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto items = static_cast<std::int64_t>(random() % 300);
    const auto count = static_cast<std::int64_t>(1 + random() % 40);
    std::vector<int> seen(items);
    for (std::int64_t index = 0; index < count; ++index) {
      const Shard shard{index, count};
      ASSERT_LE(std::abs(shard.size(items) * count - items), count);
      for (std::int64_t i = 0; i < shard.size(items); ++i) ++seen.at(shard.item(i));
    }
    ASSERT_EQ(std::ranges::count(seen, 1), items);
  }
}

TEST(Shard, DoesNotFallInStepWithAnAxis) {
  for (const std::int64_t count : {2, 3, 8, 64}) {
    std::int64_t in_first_column = 0;
    for (std::int64_t i = 0; i < 6400; ++i) in_first_column += Shard{0, count}.item(i) % count == 0 ? 1 : 0;
    EXPECT_NEAR(static_cast<double>(in_first_column), 6400.0 / static_cast<double>(count), 5);
  }
}

TEST(Devices, RanksOnOneMachineTakeTheirOwnGpus) {
  EXPECT_EQ(share_of_gpus({0, 1, 2, 3}, 0, 1), (std::vector{0, 1, 2, 3}));
  EXPECT_EQ(share_of_gpus({0, 1, 2, 3}, 2, 4), (std::vector{2}));
  EXPECT_EQ(share_of_gpus({0, 1, 2, 3}, 1, 2), (std::vector{1, 3}));
  EXPECT_EQ(share_of_gpus({4, 6}, 2, 3), (std::vector{4}));
}

TEST(Cores, TheTightestQuotaOfAnyControlGroupAboveCounts) {
  const TemporaryFolder root;
  const auto write = [&](const std::string& path, std::string_view contents) {
    std::filesystem::create_directories((root / path).parent_path());
    static_cast<void>(root.write(path, contents));
  };
  write("proc/self/cgroup", "0::/slurm/job/step\n");
  write("sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/other/cpu.max", "100000 100000\n");
  EXPECT_EQ(core_quota(root / ""), inf);
  write("sys/fs/cgroup/slurm/cpu.max", "800000 100000\n");
  write("sys/fs/cgroup/slurm/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(core_quota(root / ""), 2.5);

  write("proc/self/cgroup", "5:memory:/other\n4:cpu,cpuacct:/job/step\n");
  for (const auto& [group, quota] : {std::pair("job", "300000"), {"job/step", "-1"}}) {
    write(text("sys/fs/cgroup/cpu,cpuacct/{}/cpu.cfs_quota_us", group), quota);
    write(text("sys/fs/cgroup/cpu,cpuacct/{}/cpu.cfs_period_us", group), "100000");
  }
  EXPECT_EQ(core_quota(root / ""), 3);
}

TEST(Demand, TilesShrinkTowardsTheEndButNotBelowTheFloor) {
  const Demand demand{.items = 1000, .least = 1000, .workers = 3, .most = 5000, .floor = 250};
  EXPECT_EQ(demand.size(9000), 1000);
  EXPECT_EQ(demand.size(1200), 400);
  EXPECT_EQ(demand.size(600), 250);
  EXPECT_EQ(demand.size(499), 499);
}

TEST(FileJob, AFailedDeviceLosesOnlyItsTile) {
  const TemporaryFolder folder;
  const Study study = parse_study(
      "network = {activation = 'sin', weights = [['w']]}\naxis = [{name = 'w', from = 1, to = 4, count = "
      "9000}]");
  const DeviceRequest request{"cpu", 2};
  Control control;
  run_to_file(map_job(study, control), {folder / "whole.h5"}, request, control);

  Job faulty = map_job(study, control);
  faulty.compute = [sound = faulty.compute](Device& device, const Items& items, Control& running) {
    if (items[0] > 4000) throw std::runtime_error("the GPU fell off the bus");
    return sound(device, items, running);
  };
  try {
    Control failing;
    run_to_file(faulty, {folder / "map.h5"}, request, failing);
    ADD_FAILURE();
  } catch (const std::runtime_error& failure) {
    EXPECT_CONTAINS(failure.what(), "fell off the bus");
  }
  EXPECT_GT(Result(folder / "map.h5").pending(), 0);
  EXPECT_LT(Result(folder / "map.h5").pending(), 7000);
  run_to_file(map_job(study, control), {folder / "map.h5"}, request, control);
  EXPECT_TRUE(same_bits(Result(folder / "map.h5").data().read<double>("lyapunov"),
                        Result(folder / "whole.h5").data().read<double>("lyapunov")));
}

TEST(Hdf5, AnyRunOfValuesReadsBack) {
  const TemporaryFolder folder;
  const Hdf5File file = Hdf5File::create(folder / "f.h5", "f.h5");
  file.add_dataset("d", Type::float64, {3, 4, 1, 5}, Packing::compressed);
  const std::vector<double> values = evenly_spaced(0, 59, 60);
  file.write("d", 0, values);
  for (std::int64_t first = 0; first < 60; ++first) {
    for (std::int64_t end = first; end <= 60; ++end) {
      ASSERT_EQ(file.read<double>("d", Range{first, end - first}),
                std::vector(values.begin() + first, values.begin() + end));
    }
  }
}

}  // namespace
}  // namespace weightscape
