#include "sandbox/collection.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "sandbox/object_names.h"
#include "sandbox/references.h"
#include "sandbox/test_support.h"

namespace mantlet::sandbox {
namespace {

using store::Transaction;
using ::testing::Contains;
using ::testing::HasSubstr;

class Collections : public ::testing::Test {
 protected:
  static Record born_at(std::int64_t time) {
    const ChunkName chunk{.object = ObjectName::make("ours", time, "00000000"), .digest = "0"};
    Record record{.ttl_seconds = 60, .manifest = {chunk.text()}};
    record.begin(kSnapshotKind);
    return record;
  }

  static Record fork_of(Record record) {
    record.begin(kSandboxKind);
    return record;
  }

  void write(const std::function<void(Transaction&)>& work) const {
    store->write(store::Durability::Process, work);
  }
  void put(const Record& record) const {
    write([&](Transaction& transaction) { transaction.put(record.to_resource()); });
  }
  void erase(const Record& record) const {
    write([&](Transaction& transaction) { transaction.erase_resource(record.kind, record.id); });
  }
  void set_horizon(std::int64_t time) const {
    write([&](Transaction& transaction) { Collection{"ours", time}.write(transaction); });
  }
  bool may_take(const Record& record) const {
    const auto vouch = [&](Transaction& transaction) { vouch_for(transaction, record); };
    return code_of([&] { write(vouch); }) != objects::kUnavailable;
  }

  // It lacks the manifests' key, so it sends nothing, and names each record that it finds.
  References references(const std::function<void()>& on_progress) const {
    const auto vault = std::make_shared<objects::Vault>(objects::Settings(), objects::Seal("", {}));
    return References::find(vault, store, on_progress);
  }

  std::shared_ptr<store::Store> store = store::open(std::string(store::kInMemory));
};

TEST_F(Collections, ASaveFromBeforeTheHorizonIsRefused) {
  set_horizon(1000);
  EXPECT_TRUE(may_take(born_at(1000)));
  EXPECT_FALSE(may_take(born_at(999)));
}

TEST_F(Collections, AnOldStateIsForkedOnlyWhileItsSourceHasIt) {
  const Record source = born_at(999);
  put(source);
  set_horizon(1000);
  EXPECT_TRUE(may_take(source));
  EXPECT_TRUE(may_take(fork_of(source)));
  erase(source);
  EXPECT_FALSE(may_take(fork_of(source)));
}

TEST_F(Collections, AStateThatPassesToAForkWhileThePagesTurnIsFound) {
  const Record source = born_at(2000);
  put(source);
  const Record filler = born_at(1000);
  for (int count = 0; count < 150; ++count) {
    Record copy = filler;
    copy.begin(kSnapshotKind);
    put(copy);
  }
  const Record fork = fork_of(source);
  bool has_forked = false;
  const References found = references([&] {
    if (std::exchange(has_forked, true)) return;
    put(fork);
    erase(source);
  });
  EXPECT_THAT(found.problems, Contains(HasSubstr(fork.id)));
  EXPECT_EQ(found.unknown_through, 2000);
}

}  // namespace
}  // namespace mantlet::sandbox
