// What every kind of store promises, through nothing but the interface.

#include "store/store.h"

#include <gmock/gmock.h>

#include <random>
#include <ranges>
#include <thread>

#include "store/test_support.h"

namespace mantlet::store {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Ids = std::vector<std::string>;

template <typename Record>
Ids ids_of(const std::vector<Record>& records) {
  return records | std::views::transform(&Record::id) | std::ranges::to<Ids>();
}

class AnyStore : public EveryKindOfStore {
 protected:
  void write(const std::function<void(Transaction&)>& work) {
    store->write(Durability::Process, work);
  }

  std::optional<std::string> cell(std::string_view key, std::int64_t now = 0) {
    std::optional<std::string> value;
    store->read([&](Reader& reader) { value = reader.cell(key, now); });
    return value;
  }
};

INSTANTIATE_TEST_SUITE_P(Kinds, AnyStore, EveryKindOfStore::kinds(),
                         [](const auto& kind) { return kind.param; });

TEST_P(AnyStore, SelectsResourcesOfOneKind) {
  write([](Transaction& in) {
    in.put(Resource{.kind = "box", .id = "a", .tenant = "acme", .name = "n", .status = "on"});
    in.put(Resource{.kind = "box", .id = "b", .name = "n", .status = "off", .expires_at = 10});
    in.put(Resource{.kind = "box", .id = "c", .tenant = "acme"});
    in.put(Resource{.kind = "key", .id = "a", .body = "other"});
    in.put(Resource{.kind = "box", .id = "c", .tenant = "acme", .status = "off", .body = "new"});
    const auto boxes = [&](ResourceQuery query) {
      query.kind = "box";
      return ids_of(in.resources(query));
    };
    EXPECT_EQ(in.resource("box", "c")->body, "new");
    EXPECT_EQ(in.resource("key", "a")->body, "other");
    EXPECT_THAT(boxes({}), ElementsAre("c", "b", "a"));
    EXPECT_THAT(boxes({.tenant = ""}), ElementsAre("b"));
    EXPECT_THAT(boxes({.tenant = "acme", .status = "off"}), ElementsAre("c"));
    EXPECT_THAT(boxes({.name = "n"}), ElementsAre("b", "a"));
    EXPECT_THAT(boxes({.status = "on"}), ElementsAre("a"));
    EXPECT_THAT(boxes({.expires_after = 10}), ElementsAre("c", "a"));
    EXPECT_THAT(boxes({.expires_by = 10}), ElementsAre("b"));
    EXPECT_THAT(boxes({.after_id = "c", .limit = 1}), ElementsAre("b"));

    const std::int64_t position = in.resource("box", "b")->position;
    in.erase_resource("box", "b");
    EXPECT_FALSE(in.resource("box", "b"));
    EXPECT_THAT(boxes({.after_position = position}), ElementsAre("a"));
  });
}

TEST_P(AnyStore, NamesItsKind) {
  EXPECT_EQ(store->kind(), GetParam());
}

TEST_P(AnyStore, ACellLastsUntilItExpiresOrIsErased) {
  write([](Transaction& in) {
    in.put_cell("a", "old", 50);
    in.put_cell("a", "new", 100);
    in.put_cell("b", "", kForever);
  });
  EXPECT_EQ(cell("a", 99), "new");
  EXPECT_EQ(cell("a", 100), std::nullopt);
  EXPECT_EQ(cell("b"), "");
  write([](Transaction& in) { in.erase_cell("b"); });
  EXPECT_EQ(cell("b"), std::nullopt);
}

TEST_P(AnyStore, SweepsExpiredCellsAndNoOthers) {
  write([](Transaction& in) {
    for (int i = 0; i < 500; ++i) {
      in.put_cell("old" + std::to_string(i), "x", 100);
    }
    in.put_cell("live", "x", 300);
  });
  for (int i = 0; i < 200; ++i) {
    write([](Transaction& in) { in.put_cell("busy", in.cell("busy", 200).value_or(""), 300); });
  }
  for (int i = 0; i < 500; ++i) {
    ASSERT_EQ(cell("old" + std::to_string(i)), std::nullopt);
  }
  EXPECT_EQ(cell("live"), "x");
}

TEST_P(AnyStore, KeepsAnyBytesAndListsRunsWithoutTheirState) {
  const std::string bytes("a\0\xff'\"", 5);
  write([&](Transaction& in) {
    in.put(RunRecord{.id = "r", .status = "running"});
    in.put(RunRecord{"r", "waiting", 2, 10, kForever, "body", bytes});
  });
  store->read([&](Reader& reader) {
    const RunRecord run = reader.run("r").value();
    EXPECT_EQ(
        std::tie(run.status, run.attempt, run.created_at, run.expires_at, run.body, run.state),
        std::tuple("waiting", 2, 10, kForever, "body", bytes));
    EXPECT_EQ(reader.runs({.status = "waiting"}).at(0).state, "");
    EXPECT_THAT(reader.runs({.status = "running"}), IsEmpty());
    EXPECT_FALSE(reader.run("other"));
  });
}

TEST_P(AnyStore, CommitsNothingOfWorkThatThrows) {
  const auto failing = [](Transaction& in) {
    in.put_cell("a", "x", kForever);
    EXPECT_EQ(in.cell("a", 0), "x");
    throw std::domain_error("no");
  };
  EXPECT_THROW(write(failing), std::domain_error);
  EXPECT_EQ(cell("a"), std::nullopt);
  store->write(Durability::Power, [](Transaction& in) { in.put_cell("a", "y", kForever); });
  EXPECT_EQ(cell("a"), "y");
}

TEST_P(AnyStore, AuditRecordsComeInOrderAndAreNeverReplaced) {
  write([](Transaction& in) {
    EXPECT_FALSE(in.last_audit_record());
    for (std::int64_t sequence = 1; sequence <= 5; ++sequence) {
      in.append({sequence, "entry" + std::to_string(sequence), "mac"});
    }
  });
  EXPECT_THROW(write([](Transaction& in) { in.append({5, "again", "mac"}); }), Unavailable);
  store->read([](Reader& reader) {
    EXPECT_EQ(reader.last_audit_record()->entry, "entry5");
    const auto entry = [](const char* text) { return ::testing::Field(&AuditRecord::entry, text); };
    EXPECT_THAT(reader.audit_records(2, 2), ElementsAre(entry("entry3"), entry("entry4")));
  });
}

TEST_P(AnyStore, ThreadsLoseNoUpdate) {
  const auto count = [&] {
    for (int i = 0; i < 100; ++i) {
      write(
          [](Transaction& in) { in.put_cell("n", in.cell("n", 0).value_or("") + 'x', kForever); });
    }
  };
  {
    const std::jthread first(count);
    const std::jthread second(count);
  }
  EXPECT_EQ(cell("n")->size(), 200U);
}

bool selects(const Query& query, const ApprovalRecord& record) {
  const auto fits = [](const std::string& wanted, const std::string& value) {
    return wanted.empty() || wanted == value;
  };
  return fits(query.status, record.status) && fits(query.run_id, record.run_id) &&
         fits(query.call_key, record.call_key) && fits(query.scope_key, record.scope_key) &&
         record.expires_at > query.expires_after && record.expires_at <= query.expires_by;
}

TEST_P(AnyStore, PagesOfAnyQueryEqualAPlainFilter) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  const auto below = [&](unsigned bound) { return static_cast<std::int64_t>(random() % bound); };
  const auto word = [&](unsigned choices) { return std::to_string(below(choices)); };
  const auto sometimes = [&](unsigned choices) { return below(3) == 0 ? word(choices) : ""; };

  std::vector<ApprovalRecord> records;
  write([&](Transaction& in) {
    for (int i = 0; i < 3000; ++i) {
      in.put(records.emplace_back(std::to_string(i), word(5), word(5), word(5), word(2), below(200),
                                  1 + below(100), "body"));
    }
  });
  std::ranges::stable_sort(records, {}, &ApprovalRecord::created_at);
  std::ranges::reverse(records);

  for (int round = 0; round < 60; ++round) {
    Query query{sometimes(2), sometimes(5), sometimes(5), sometimes(5)};
    if (below(2) == 0) query.expires_after = below(100);
    if (below(2) == 0) query.expires_by = below(100);
    Ids expected;
    for (const ApprovalRecord& record : records) {
      if (selects(query, record)) expected.push_back(record.id);
    }
    Ids found;
    store->read([&](Reader& reader) {
      for (Ids page; !(page = ids_of(reader.approvals(query))).empty();) {
        ASSERT_LE(page.size(), query.limit);
        found.append_range(page);
        query.after_id = page.back();
      }
    });
    ASSERT_EQ(found, expected) << "round " << round;
  }
}

}  // namespace
}  // namespace mantlet::store
