// What every kind of store promises to those who use it at the same time.

#include <gmock/gmock.h>

#include <latch>
#include <stdexcept>
#include <thread>

#include "store/store.h"
#include "store/test_support.h"

namespace mantlet::store {
namespace {

class SharedStore : public EveryKindOfStore {
 protected:
  void put(const std::string& key, const std::function<void()>& then = [] {}) {
    store->write(Durability::Power, [&](Transaction& in) {
      in.put_cell(key, "", kForever);
      then();
    });
  }

  bool has(const std::string& key) {
    bool is_there = false;
    store->read([&](Reader& in) { is_there = in.cell(key, 0).has_value(); });
    return is_there;
  }

  static void fail() { throw std::out_of_range("no"); }
};

INSTANTIATE_TEST_SUITE_P(Kinds, SharedStore, EveryKindOfStore::kinds(),
                         [](const auto& kind) { return kind.param; });

TEST_P(SharedStore, AWriteThatFailsInAGroupTakesNoOtherWithIt) {
  constexpr int kWriters = 32;
  std::latch start(kWriters);
  std::vector<std::jthread> writers;
  writers.reserve(kWriters);
  for (int number = 0; number < kWriters; ++number) {
    writers.emplace_back([&, number] {
      start.arrive_and_wait();
      if (number % 2 == 0) return put(std::to_string(number));
      EXPECT_THROW(put(std::to_string(number), fail), std::out_of_range);
    });
  }
  writers.clear();
  for (int number = 0; number < kWriters; ++number) {
    EXPECT_EQ(has(std::to_string(number)), number % 2 == 0) << number;
  }
}

TEST_P(SharedStore, AnInnerWriteFailsAlone) {
  put("outer", [&] {
    put("kept");
    EXPECT_THROW(put("undone", fail), std::out_of_range);
    EXPECT_TRUE(has("kept"));
  });
  EXPECT_TRUE(has("outer"));
  EXPECT_TRUE(has("kept"));
  EXPECT_FALSE(has("undone"));
}

TEST_P(SharedStore, AnInnerWriteFallsWithTheOuter) {
  const auto put_and_fail = [&] {
    put("inner");
    fail();
  };
  EXPECT_THROW(put("outer", put_and_fail), std::out_of_range);
  EXPECT_FALSE(has("inner"));
}

TEST_P(SharedStore, AHoldLastsAsLongAsItsObjectUnlessTheStoreCannotTell) {
  const bool cannot_tell = store->kind() == "postgresql";
  auto first = store->hold(1);
  const auto second = store->hold(2);
  EXPECT_TRUE(store->is_held(1));
  EXPECT_EQ(store->is_held(3), cannot_tell);
  first.reset();
  EXPECT_EQ(store->is_held(1), cannot_tell);
  EXPECT_TRUE(store->is_held(2));
}

TEST_P(SharedStore, StepsStayInOrderAndGoWithTheirRun) {
  store->write(Durability::Process, [](Transaction& in) {
    in.append_step("a", "first");
    in.append_step("b", "other");
    in.append_step("a", "second");
    const auto steps = in.steps("a", 0, 10);
    EXPECT_EQ(steps.at(0).body, "first");
    EXPECT_EQ(in.steps("a", steps.at(0).position, 10).at(0).body, "second");
    EXPECT_EQ(in.last_step("a"), steps.at(1).position);
    in.erase_run("a");
    EXPECT_EQ(in.last_step("a"), 0);
    EXPECT_EQ(in.steps("b", 0, 10).size(), 1U);
  });
}

}  // namespace
}  // namespace mantlet::store
