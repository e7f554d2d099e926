// What needs a clock of the test's own, or an exact order. tests/server/webhooks has the rest.

#include <gtest/gtest.h>

#include "gate/events.h"
#include "webhooks/deliveries.h"
#include "webhooks/follower.h"
#include "webhooks/queue.h"

namespace mantlet::webhooks {
namespace {

using namespace std::chrono_literals;
using enum Attempt::Outcome;

class Webhooks : public testing::Test {
 protected:
  Webhooks() { enrol(*store, {"crm"}); }

  void record(std::string_view type, int count = 1) {
    journal.commit(store::Durability::Process, [&](store::Transaction&, Json::Array& events) {
      events.assign(static_cast<std::size_t>(count), gate::action_event(type, Json::Object{}, "r"));
    });
  }

  // Returns a time at which they are all due.
  std::int64_t announce(int count) {
    record("run.cancelled", count);
    while (follower.advance().has_more) {
    }
    return base::wall_time_ms();
  }

  std::int64_t cursor() {
    std::int64_t found = 0;
    store->read([&](store::Reader& reader) { found = EndpointState::find(reader, "crm")->cursor; });
    return found;
  }

  Json::Array listed(const std::string& status = "") {
    return Deliveries(journal).list({.status = status, .page_size = 1000}).at("items").as_array();
  }

  std::shared_ptr<store::Store> store = store::open(std::string(store::kInMemory));
  gate::Journal journal{store, std::string(32, 'k'), {}};
  std::vector<std::string> log;
  Observers observers{[this](const std::string& line) { log.push_back(line); }};
  std::vector<Endpoint> endpoints{
      {.name = "crm", .events = {std::string(kRunFinished)}, .retry_pauses = {100s}}};
  Follower follower{endpoints, *store, {}, observers.log};
  Queue queue{endpoints[0], journal, observers};
  Queue other_servers{endpoints[0], journal, observers};
};

TEST_F(Webhooks, EntriesWithNothingToAnnounceCostNoWrite) {
  record("action.allowed", 100);
  follower.advance();
  EXPECT_FALSE(follower.is_behind());
  EXPECT_EQ(cursor(), 0);
  announce(1);
  EXPECT_EQ(cursor(), 101);
}

TEST_F(Webhooks, ALaggingEndpointBringsBackNothingThatAnotherHasHad) {
  enrol(*store, {"late"});
  const std::int64_t now = announce(1);
  queue.take({.attempts = {{queue.take({.room = 1}, now).at(0).id, Delivered}}}, now);

  std::vector<Endpoint> both{endpoints[0], endpoints[0]};
  both[1].name = "late";
  Follower(both, *store, {}, observers.log).advance();
  EXPECT_EQ(listed("delivered").size(), 1U);
  ASSERT_EQ(listed("pending").size(), 1U);
  EXPECT_EQ(listed("pending")[0].at("endpoint"), "late");
}

TEST_F(Webhooks, TheOldestOfABacklogGoesFirst) {
  const std::int64_t now = announce(600);
  EXPECT_EQ(queue.take({.room = 1}, now).at(0).id, listed().at(599).at("id").as_string());
}

TEST_F(Webhooks, AClaimKeepsOthersOffUntilItLapses) {
  const std::int64_t now = announce(1);
  const std::int64_t term = kClaimTime.count();
  const std::string id = queue.take({.room = 9}, now).at(0).id;
  EXPECT_TRUE(other_servers.take({.room = 9}, now + term - 1).empty());
  queue.take({.in_flight = {id}}, now + 1);
  EXPECT_TRUE(other_servers.take({.room = 9}, now + term).empty());
  EXPECT_EQ(other_servers.take({.room = 9}, now + term + 1).at(0).id, id);

  queue.take({.attempts = {{id, Failed}}}, now + term + 2);
  EXPECT_EQ(listed().at(0).at("attempts"), 0);
  other_servers.take({.attempts = {{id, Failed}}}, now + term + 2);
  EXPECT_EQ(listed().at(0).at("attempts"), 1);
}

TEST_F(Webhooks, RetriesAreSpreadAroundTheirPause) {
  const std::int64_t now = announce(100);
  Queue::Turn turn;
  for (const Delivery& delivery : queue.take({.room = 100}, now)) {
    turn.attempts.push_back({delivery.id, Failed});
  }
  queue.take(turn, now);
  EXPECT_TRUE(queue.take({.room = 100}, now + 79'000).empty());
  const std::size_t early = queue.take({.room = 100}, now + 100'000).size();
  EXPECT_GT(early, 10U);
  EXPECT_LT(early, 90U);
  EXPECT_EQ(queue.take({.room = 100}, now + 120'000).size(), 100U);
}

TEST_F(Webhooks, RetryAfterHoldsBackTheDeliveryAndAnOverloadedEndpoint) {
  const std::int64_t now = announce(2);
  const std::string first = queue.take({.room = 1}, now).at(0).id;
  const Attempt refusal{.delivery_id = first, .status = 429, .pause = 2h};
  EXPECT_TRUE(queue.take({.attempts = {refusal}, .room = 9}, now).empty());
  EXPECT_EQ(other_servers.next_due(), now + 3'600'000);
  EXPECT_EQ(queue.take({.room = 9}, now + 7'199'999).size(), 1U);
  EXPECT_EQ(queue.take({.room = 9}, now + 7'200'000).at(0).id, first);
}

TEST_F(Webhooks, FinishedDeliveriesAreRemovedInTime) {
  const std::int64_t now = announce(2);
  const std::vector<Delivery> both = queue.take({.room = 2}, now);
  queue.take({.attempts = {{both.at(0).id, Delivered}, {both.at(1).id, Gone}}}, now);
  EXPECT_FALSE(queue.has_pending_by(now + 99 * kDayMs));
  const auto left_after = [&](std::int64_t time) {
    EXPECT_TRUE(queue.take({.room = 1}, now + time).empty());
    return listed().size();
  };
  EXPECT_EQ(left_after(kDayMs - 1), 2U);
  EXPECT_EQ(left_after(2 * kDayMs), 1U);
  EXPECT_EQ(left_after(15 * kDayMs), 0U);
}

TEST_F(Webhooks, ADamagedDeliveryFailsAndHoldsUpNoOther) {
  const std::int64_t now = announce(1);
  store->write(store::Durability::Process, [](store::Transaction& transaction) {
    transaction.put(store::Resource{.kind = delivery_kind("crm"),
                                    .id = "m",
                                    .status = "pending",
                                    .expires_at = 1,
                                    .body = "{"});
  });
  EXPECT_EQ(queue.take({.room = 1}, now).size(), 1U);
  EXPECT_TRUE(listed("failed").at(0).at("lastError").as_string().contains("damaged"));
}

TEST_F(Webhooks, AnEndpointIsRemovedAWeekAfterItLeftTheConfiguration) {
  const std::int64_t now = announce(300);
  const Deliveries deliveries(journal);
  deliveries.remove_retired({}, now + 6 * kDayMs, observers.log);
  deliveries.remove_retired({"crm"}, now + 8 * kDayMs, observers.log);
  EXPECT_EQ(listed().size(), 300U);
  deliveries.remove_retired({}, now + 8 * kDayMs, observers.log);
  EXPECT_EQ(queue.next_due(), store::kForever);
  EXPECT_TRUE(log.at(0).contains("300 deliveries"));
}

}  // namespace
}  // namespace mantlet::webhooks
