// The limits that schedulers and containers set, read from made-up copies of /proc and /sys.

#include "base/resources.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace gprelm::test {
namespace {

class ControlGroups : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text << '\n';
  }
  void join_version_2(const std::string& group, const std::string& top = "/") const {
    put("proc/self/cgroup", "0::" + group);
    put("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 " + top +
                                   " /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  }
  [[nodiscard]] detail::Cgroups groups() const { return detail::Cgroups(root_); }

 private:
  std::filesystem::path root_ = testing::TempDir() + "gprelm-cgroups-" + std::to_string(getpid());
};

TEST_F(ControlGroups, WithoutALimitThereIsNone) {
  EXPECT_EQ(groups().free_memory(), detail::unlimited);
  join_version_2("/user");
  put("cg/user/memory.max", "max");
  put("cg/user/memory.current", "500");
  put("cg/user/cpu.max", "max 100000");
  EXPECT_EQ(groups().free_memory(), detail::unlimited);
  EXPECT_EQ(groups().processors(), detail::unlimited);
}

TEST_F(ControlGroups, TheTightestGroupOnTheWayUpCountsLessWhatItUses) {
  join_version_2("/slurm/job/step");
  put("cg/slurm/job/step/memory.max", "8000");
  put("cg/slurm/job/step/memory.current", "100");
  put("cg/slurm/other_job/memory.max", "1");
  EXPECT_EQ(groups().free_memory(), 7900);

  put("cg/slurm/job/memory.max", "9000");
  put("cg/slurm/job/memory.current", "7000");
  put("cg/slurm/job/memory.stat",
      "anon 4000\nfile 3000\nshmem 500\ninactive_file 2000\nactive_file 500");
  EXPECT_EQ(groups().free_memory(), 4500);

  put("cg/slurm/job/memory.high", "4000");
  EXPECT_EQ(groups().free_memory(), 0);
}

TEST_F(ControlGroups, AQuotaIsRoundedUpToWholeProcessors) {
  join_version_2("/pod/app");
  put("cg/pod/app/cpu.max", "800000 100000");
  EXPECT_EQ(groups().processors(), 8);
  put("cg/pod/cpu.max", "125000 50000");
  EXPECT_EQ(groups().processors(), 3);
}

TEST_F(ControlGroups, AContainerSeesItsOwnGroupAtTheMountPoint) {
  put("cg/memory.max", "600");
  join_version_2("/");
  EXPECT_EQ(groups().free_memory(), 600);
  join_version_2(R"(/docker\x2d1/app)", R"(/docker\134x2d1)");
  put("cg/app/memory.max", "400");
  EXPECT_EQ(groups().free_memory(), 400);
  join_version_2("/elsewhere", "/docker");
  EXPECT_EQ(groups().free_memory(), detail::unlimited);
}

TEST_F(ControlGroups, Version1HasATreeForEachController) {
  put("proc/self/cgroup", "5:cpuset:/pinned\n4:memory:/job/task\n3:cpu,cpuacct:/batch\n0::/");
  put("proc/self/mountinfo",
      "31 30 0:27 / /cg/unified rw - cgroup2 cgroup2 rw\n"
      "32 30 0:28 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
      "33 30 0:29 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
      "34 30 0:30 / /cg/memory rw - cgroup cgroup rw,memory");
  put("cg/memory/job/task/memory.limit_in_bytes", "9223372036854771712");
  put("cg/memory/job/memory.limit_in_bytes", "5000");
  put("cg/memory/job/memory.usage_in_bytes", "3000");
  put("cg/memory/job/memory.stat",
      "inactive_file 1\ntotal_inactive_file 700\ntotal_active_file 300");
  put("cg/cpu,cpuacct/cpu.cfs_quota_us", "-1");
  put("cg/cpu,cpuacct/cpu.cfs_period_us", "100000");
  put("cg/cpu,cpuacct/batch/cpu.cfs_quota_us", "50000");
  put("cg/cpu,cpuacct/batch/cpu.cfs_period_us", "100000");
  EXPECT_EQ(groups().free_memory(), 3000);
  EXPECT_EQ(groups().processors(), 1);
}

/// Each rank's threads, given each rank's processors.
std::vector<int> threads_of(const std::vector<std::vector<int>>& ranks,
                            Index quota = detail::unlimited) {
  std::vector<int> everyones;
  for (const auto& own : ranks) everyones.insert(everyones.end(), own.begin(), own.end());
  std::vector<int> threads;
  threads.reserve(ranks.size());
  for (const auto& own : ranks) {
    threads.push_back(
        detail::share_of_processors(own, everyones, static_cast<int>(ranks.size()), quota));
  }
  return threads;
}

TEST(Ranks, ShareTheProcessorsOfTheirJob) {
  const std::vector<int> six{8, 9, 10, 11, 12, 13};
  EXPECT_EQ(threads_of({six, six, six}), (std::vector{2, 2, 2}));
  EXPECT_EQ(threads_of({six, six, {0, 1, 2, 3}}), (std::vector{3, 3, 4}));
  EXPECT_EQ(threads_of({six, six}, 4), (std::vector{2, 2}));
  EXPECT_EQ(threads_of({{0}, {0}}, 1), (std::vector{1, 1}));
}

}  // namespace
}  // namespace gprelm::test
