#include "gate/audit.h"

#include <gmock/gmock.h>

#include <format>
#include <random>
#include <thread>

#include "base/crypto.h"
#include "base/text.h"
#include "gate/audit_pruning.h"
#include "gate/audit_verification.h"

namespace mantlet::gate {
namespace {

using store::AuditRecord;
using Records = std::vector<AuditRecord>;

constexpr std::string_view kKey = "0123456789abcdef0123456789abcdef";

void append(store::Store& store, int count, const std::string& type, std::string_view key = kKey) {
  const Json event = Json::Object{{"type", type}, {"timestamp", "2026-01-01T00:00:00.000Z"}};
  store.write(store::Durability::Process, [&](store::Transaction& transaction) {
    AuditLog(key).append(transaction, Json::Array(static_cast<std::size_t>(count), event));
  });
}

std::shared_ptr<store::Store> store_of(const Records& records) {
  auto store = store::open(std::string(store::kInMemory));
  store->write(store::Durability::Process, [&](store::Transaction& transaction) {
    for (const AuditRecord& record : records) {
      transaction.append(record);
    }
  });
  return store;
}

Records honest_log(int count) {
  const auto store = store_of({});
  append(*store, count, "action.allowed");
  Records records;
  store->read([&](store::Reader& reader) { records = reader.audit_records(0, 10'000); });
  return records;
}

Records renumbered(Records records) {
  std::int64_t sequence = 0;
  for (AuditRecord& record : records) {
    record.sequence = ++sequence;
  }
  return records;
}

std::string finding(store::Store& store, const std::optional<AuditHead>& head = {}) {
  const auto problem = verify_audit_log(store, AuditLog(kKey), head).problem;
  return problem ? problem->kind + ' ' + std::to_string(problem->sequence) : "intact";
}

std::string finding(const Records& records) {
  return finding(*store_of(records));
}

// The mac was computed apart from this code, by the recipe in docs/audit.md.
TEST(AuditLog, VersionOneIsPinned) {
  const AuditRecord second = honest_log(2).at(1);
  EXPECT_EQ(second.entry,
            R"({"sequence":2,"type":"action.allowed","timestamp":"2026-01-01T00:00:00.000Z"})");
  EXPECT_EQ(second.mac,
            "v1.1a227692.cec9a398f68fc82df3b43e72e917f0884fff339f5aa94f370d38b7425f78156a");
}

TEST(AuditLog, ReadsAndVerifiesMoreThanAPage) {
  const auto store = store_of(honest_log(1100));
  double last = 50;
  read_audit_log(*store, start_of_audit_tail(*store, 1050),
                 [&](const Json& entry) { ASSERT_EQ(entry.at("sequence"), Json(++last)); });
  EXPECT_EQ(last, 1100);
  EXPECT_EQ(start_of_audit_tail(*store, 5000), 0);
  EXPECT_EQ(finding(*store, audit_head(*store)), "intact");
}

TEST(AuditLog, ReadsPastADamagedEntry) {
  Records records = honest_log(2);
  records[0].entry = "{";
  Json::Array types;
  read_audit_log(*store_of(records), 0,
                 [&](const Json& entry) { types.push_back(entry.at("type")); });
  EXPECT_EQ(types, (Json::Array{"unreadable", "action.allowed"}));
}

TEST(AuditLog, NamesAnEditedEntry) {
  Records records = honest_log(5);
  records[2].entry.replace(records[2].entry.find("allowed"), 7, "denied");
  EXPECT_EQ(finding(records), "edited 3");
}

TEST(AuditLog, NamesARemovedEntryEvenIfTheRestAreRenumbered) {
  for (const int index : {0, 2}) {
    Records records = honest_log(5);
    records.erase(records.begin() + index);
    EXPECT_EQ(finding(records), "removed " + std::to_string(index + 1));
    EXPECT_EQ(finding(renumbered(records)), "removed " + std::to_string(index + 1));
  }
}

TEST(AuditLog, NamesAnInsertedEntry) {
  for (const std::string entry : {R"({"sequence":3,"type":"forged"})", R"({"sequence":1})", "?"}) {
    Records records = honest_log(5);
    records.insert(records.begin() + 2, {0, entry, records[2].mac});
    EXPECT_EQ(finding(renumbered(records)), "inserted 3") << entry;
    EXPECT_EQ(finding(records), "inserted 0") << entry;
  }
}

TEST(AuditLog, NamesReorderedEntries) {
  Records records = honest_log(5);
  std::swap(records[1], records[3]);
  EXPECT_EQ(finding(renumbered(records)), "reordered 2");
}

TEST(AuditLog, TellsAnotherKeyOrFormatFromAnEdit) {
  Records records = honest_log(2);
  const auto store = store_of({});
  append(*store, 1, "action.allowed", "another key");
  EXPECT_EQ(finding(*store), "wrong_key 1");
  records[1].mac[1] = '2';
  EXPECT_EQ(finding(records), "unknown_format 2");
}

TEST(AuditLog, OnlyAnExportedHeadShowsACutTail) {
  Records records = honest_log(5);
  const auto grown = store_of(records);
  const AuditHead head = audit_head(*grown);
  append(*grown, 2, "action.denied");
  EXPECT_EQ(finding(*grown, head), "intact");

  records.resize(3);
  const auto cut = store_of(records);
  EXPECT_EQ(finding(*cut), "intact");
  EXPECT_EQ(finding(*cut, head), "truncated 4");
  append(*cut, 4, "action.denied");
  EXPECT_EQ(finding(*cut, head), "rewritten 5");
  EXPECT_EQ(finding(*store_of({}), head), "truncated 1");
}

TEST(AuditLog, AnyFlippedBitIsFound) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  const Records honest = honest_log(4);
  for (int round = 0; round < 100; ++round) {
    Records records = honest;
    AuditRecord& record = records[random() % records.size()];
    std::string& text = round % 2 == 0 ? record.entry : record.mac;
    char& byte = text[random() % text.size()];
    byte = static_cast<char>(byte ^ (1 << random() % 8));
    ASSERT_THAT(finding(records), ::testing::EndsWith(' ' + std::to_string(record.sequence)));
  }
}

// Returns how many entries went.
std::int64_t prune(store::Store& store, std::int64_t through,
                   const AuditLog& log = AuditLog(kKey)) {
  std::int64_t count = 0;
  const auto on_cut = [&](std::int64_t entries) { return (count += entries) > 0; };
  prune_audit_log(store, log,
                  {.written_by = store::kForever, .last_sequence = through, .on_cut = on_cut});
  return count;
}

void erase(store::Store& store, std::int64_t through) {
  store.write(store::Durability::Process,
              [&](store::Transaction& in) { in.erase_audit_records(through); });
}

TEST(AuditPruning, LeavesALogThatVerifies) {
  const auto store = store_of(honest_log(2500));
  EXPECT_EQ(prune(*store, 2100), 2100);
  EXPECT_EQ(finding(*store), "intact");
  append(*store, 900, "action.allowed");
  EXPECT_EQ(prune(*store, 2101), 1);
  EXPECT_EQ(audit_start(*store), 2101);
  EXPECT_EQ(finding(*store), "intact");
}

TEST(AuditPruning, ACutWithoutTheKeyShowsAndIsNeverCoveredUp) {
  for (const int pruned : {0, 3}) {
    const auto store = store_of(honest_log(10));
    prune(*store, pruned);
    erase(*store, 5);
    EXPECT_THROW(prune(*store, 8), store::Unavailable);
    EXPECT_EQ(finding(*store), "removed " + std::to_string(pruned + 1));
  }
}

TEST(AuditPruning, AForgedRecordOfACutIsNotBelieved) {
  Records records = honest_log(10);
  const Json cut = Json::Object{
      {"sequence", 11}, {"type", "audit.pruned"}, {"through", 5}, {"throughMac", records[4].mac}};
  records.push_back({11, cut.dump(), records.back().mac});
  const auto store = store_of(records);
  erase(*store, 5);
  EXPECT_THROW(prune(*store, 8), store::Unavailable);
  EXPECT_EQ(finding(*store), "removed 1");
}

TEST(AuditPruning, AnEditedEntryStays) {
  Records records = honest_log(5);
  records[2].entry.replace(records[2].entry.find("2026"), 4, "1999");
  const auto store = store_of(records);
  EXPECT_THROW(prune(*store, 5), store::Unavailable);
  EXPECT_EQ(finding(*store), "edited 3");
}

TEST(AuditPruning, AHeadFromBeforeTheCutProvesNothing) {
  const Records records = honest_log(5);
  const auto store = store_of(records);
  prune(*store, 3);
  EXPECT_EQ(finding(*store, AuditHead{2, records[1].mac}), "pruned 2");
  EXPECT_EQ(finding(*store, AuditHead{3, records[2].mac}), "intact");
  EXPECT_EQ(finding(*store, AuditHead{3, records[1].mac}), "rewritten 3");
}

TEST(AuditPruning, VerifiesWhileItIsPruned) {
  const auto store = store_of(honest_log(3000));
  const std::jthread pruner([&](const std::stop_token& stop) {
    for (int through = 100; through <= 3000 && !stop.stop_requested(); through += 100) {
      prune(*store, through);
    }
  });
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(finding(*store), "intact");
  }
}

class RotatedLog : public ::testing::Test {
 protected:
  RotatedLog() {
    rotated->write(store::Durability::Process, [&](store::Transaction& in) { log.hand_over(in); });
  }

  std::string finding_in(store::Store& store) const {
    const auto problem = verify_audit_log(store, log).problem;
    return problem ? problem->kind + ' ' + std::to_string(problem->sequence) : "intact";
  }

  // Whoever holds the old key follows the recipe in docs/audit.md.
  void forge_under_old_key(const std::string& entry) const {
    const AuditHead head = audit_head(*rotated);
    const std::string message = std::format("{}\n{}\n{}", head.sequence + 1, head.mac, entry);
    const std::string seal =
        base::to_hex(base::hmac_sha256(base::hmac_sha256(kKey, "mantlet audit v1"), message));
    rotated->write(store::Durability::Process, [&](store::Transaction& in) {
      in.append({head.sequence + 1, entry, "v1." + AuditLog(kKey).key_id() + '.' + seal});
    });
  }

  AuditLog log{"the new key", {std::string(kKey)}};
  std::shared_ptr<store::Store> rotated = store_of(honest_log(3));
};

TEST_F(RotatedLog, VerifiesAndRefusesTheOldKeysProcess) {
  EXPECT_THROW(append(*rotated, 1, "action.allowed"), store::Unavailable);
  EXPECT_EQ(audit_head(*rotated).sequence, 5);
  EXPECT_EQ(finding_in(*rotated), "intact");
}

TEST_F(RotatedLog, TheOldKeyCanAddNothing) {
  forge_under_old_key(R"({"sequence":6,"type":"audit.key_adopted"})");
  EXPECT_EQ(finding_in(*rotated), "retired_key 6");
  rotated->write(store::Durability::Process, [&](store::Transaction& in) { log.hand_over(in); });
  EXPECT_EQ(finding_in(*rotated), "retired_key 6");
}

TEST_F(RotatedLog, ACutBackToTheOldKeyShows) {
  EXPECT_EQ(finding_in(*store_of(honest_log(4))), "retired_key 4");
}

TEST_F(RotatedLog, CanBePrunedAtEachEntry) {
  for (int through = 1; through <= 5; ++through) {
    EXPECT_EQ(prune(*rotated, through, log), 1);
    EXPECT_EQ(finding_in(*rotated), "intact");
  }
  EXPECT_FALSE(verify_audit_log(*rotated, AuditLog("the new key")).problem);
}

TEST(AuditHead, ReadsWhatItWritesAndNothingElse) {
  for (const int count : {0, 3}) {
    const AuditHead head = audit_head(*store_of(honest_log(count)));
    EXPECT_EQ(AuditHead::parse('\n' + head.text() + "\r\n").text(), head.text());
    EXPECT_EQ(AuditHead::parse(head.to_json().dump(2)).text(), head.text());
  }
  for (const char* text : {"", "3", "3:", "3:abc", "0:abc", "-1:", "0: 0:", "{}", "null"}) {
    EXPECT_THROW(AuditHead::parse(text), std::invalid_argument) << text;
  }
}

}  // namespace
}  // namespace mantlet::gate
