#include <gtest/gtest.h>

#include "driver/facts/gather.hpp"
#include "tests/unit/mutations.hpp"
#include "tests/unit/scratch_tree.hpp"

namespace accelvitals::driver {
namespace {

/// Some file systems flush a file that is written over, which would take most of a test's time.
void write_anew(const ScratchTree& tree, const std::string& path, const std::string& content) {
  std::filesystem::remove(tree.root() + path);
  tree.write(path, content);
}

TEST(Chip, TellsGeForceCardsFromTheOtherBoardsOfTheirChips) {
  // GTX 1080 Ti, RTX 2080 Ti, RTX 3090, RTX 3070 Laptop, RTX 4090, RTX 5090
  for (const unsigned id : {0x1B06U, 0x1E04U, 0x2204U, 0x24DDU, 0x2684U, 0x2B85U})
    EXPECT_TRUE(Chip{id}.is_geforce()) << id;
  // P100, V100, T4, A100, A10, H100 NVL, L40S, B200, B300, and a GPU whose id is not known
  for (const unsigned id : {0x15F8U, 0x1DB5U, 0x1EB8U, 0x20B0U, 0x2236U, 0x2321U, 0x26B9U, 0x2901U, 0x3182U, 0U})
    EXPECT_FALSE(Chip{id}.is_geforce()) << id;
}

TEST(Chip, OfUnknownIdRejectsNothing) {
  EXPECT_FALSE(Chip{}.rejects(Flavour::open));
  EXPECT_FALSE(Chip{}.last_branch());
}

TEST(Memory, KeepsAReadingWhileItsStampHoldsAndItIsAskedFor) {
  int readings = 0;
  const auto read = [&] { return Strings{std::to_string(++readings)}; };
  const auto next_run = [](const Memory& memory) { return Memory::decode(memory.encode()); };
  Memory memory;
  EXPECT_EQ(memory.recall("file", "first", read), Strings{"1"});
  memory = next_run(memory);
  EXPECT_EQ(memory.recall("file", "first", read), Strings{"1"});
  EXPECT_EQ(memory.recall("file", "second", read), Strings{"2"});
  EXPECT_EQ(next_run(next_run(memory)).recall("file", "second", read), Strings{"3"});
}

TEST(Memory, DropsItsReadingsRatherThanOutgrowTheState) {
  Memory memory;
  memory.gpus = {"0000:19:00.0"};
  memory.recall("file", "stamp", [] { return Strings{std::string(1 << 20, 'x')}; });
  EXPECT_LT(memory.encode().size(), 1000U);
  EXPECT_EQ(Memory::decode(memory.encode()).gpus, memory.gpus);
}

TEST(DriverFuzz, DamagedStateReadsAsOneThatCanBeWrittenAgain) {
  Memory memory;
  memory.gpus = {"0000:19:00.0"};
  memory.recall("file", "stamp", [] { return Strings{"version=550.90.07"}; });
  for_each_mutation(memory.encode(), [](const std::string& state) {
    const std::string written = Memory::decode(state).encode();
    EXPECT_EQ(Memory::decode(written).encode(), written);
  });
}

TEST(DriverFuzz, DamagedLogsNameNoUpgradeThatTheyDoNotMention) {
  const Version version = *Version::parse("550.90.07");
  for (const auto& [path, valid] :
       Pairs{{"/var/log/apt/history.log",
              "Start-Date: 2026-03-02  06:25:41\nCommandline: apt\nUpgrade: a (1, 2), libcuda1:amd64 (535.1-1, "
              "550.90.07-1)\n"},
             {"/var/log/dpkg.log", "2026-03-02 06:25:41 upgrade libcuda1:amd64 535.1-1 550.90.07-1\n"}}) {
    const ScratchTree tree;
    const auto upgrade_in = [&, file = path](const std::string& log) {
      write_anew(tree, file, log);
      return read_upgrade(tree.files(), version);
    };
    ASSERT_TRUE(upgrade_in(valid));
    for_each_mutation(valid,
                      [&](const std::string& log) { EXPECT_TRUE(!upgrade_in(log) || contains(log, "550.90.07")); });
  }
}

TEST(DriverFuzz, DamagedIndexNamesOnlyAModuleThatExists) {
  const ScratchTree tree;
  const std::string module = "/lib/modules/6.8/updates/dkms/nvidia.ko";
  tree.write(module, "no module");
  for_each_mutation(
      "kernel/nvidiafb.ko: a.ko\nupdates/dkms/nvidia.ko:\nupdates/dkms/nvidia-uvm.ko: updates/dkms/nvidia.ko\n",
      [&](const std::string& index) {
        write_anew(tree, "/lib/modules/6.8/modules.dep", index);
        Memory memory;
        EXPECT_EQ(tree.files().real_path(read_kernel(tree.files(), "6.8", memory).module.path), module) << index;
      });
}

}  // namespace
}  // namespace accelvitals::driver
