#include "gate/journal.h"

#include <gmock/gmock.h>

namespace mantlet::gate {
namespace {

Json::Array event(const char* type) {
  return {Json::Object{{"type", type}}};
}

TEST(Journal, DeferredEventsOutlastACommitThatFailsBeforeItsWorkOrInIt) {
  // A store that is down calls no work.
  struct Flaky final : store::Store {
    void read(const std::function<void(store::Reader&)>& work) override { real->read(work); }
    void write(store::Durability durability,
               const std::function<void(store::Transaction&)>& work) override {
      if (is_down) throw store::Unavailable("down");
      real->write(durability, work);
    }
    std::unique_ptr<store::Hold> hold(std::int64_t token) override { return real->hold(token); }
    bool is_held(std::int64_t token) override { return real->is_held(token); }
    void back_up(const std::string& path) override { real->back_up(path); }
    std::vector<std::string> check() override { return real->check(); }
    std::string_view kind() const override { return real->kind(); }

    std::shared_ptr<store::Store> real = store::open(std::string(store::kInMemory));
    bool is_down = true;
  };
  const auto store = std::make_shared<Flaky>();
  const Journal journal(store, "key", {});
  const auto commit = [&](const Journal::Work& work) {
    journal.commit(store::Durability::Process, work);
  };

  journal.defer(event("first"));
  EXPECT_THROW(commit([](auto&, auto&) {}), store::Unavailable);
  store->is_down = false;
  journal.defer(event("second"));
  EXPECT_THROW(commit([](auto&, auto&) { throw std::range_error("no"); }), std::range_error);
  commit([](auto&, Json::Array& events) { events = event("third"); });

  std::vector<std::string> types;
  store->read([&](store::Reader& reader) {
    for (const store::AuditRecord& record : reader.audit_records(0, 10)) {
      types.push_back(Json::parse(record.entry).at("type").as_string());
    }
  });
  EXPECT_THAT(types, ::testing::ElementsAre("first", "second", "third"));
}

}  // namespace
}  // namespace mantlet::gate
