#include "run/durable/transitions.h"

#include <ranges>
#include <stdexcept>

#include "base/clock.h"
#include "run/continuation/fields.h"
#include "run/durable/committer.h"
#include "run/durable/steps.h"
#include "run/errors.h"

namespace mantlet::run {
namespace {

using store::RunRecord;

bool can_be_taken_over(store::Store& store, store::Reader& reader, const RunRecord& record) {
  return record.status == kRunning && is_abandoned(store, reader, record.id);
}

Saved::Remains remains_of(store::Reader& reader, const RunRecord& record) {
  const Json body = body_of(record);
  Saved::Remains remains;
  if (body.find("lastStep") != nullptr) remains.last_step = integer_member(body, "lastStep");
  read_steps(reader, record.id, remains.last_step, [&](std::int64_t position, Json::Array entries) {
    remains.last_step = position;
    remains.entries.append_range(entries | std::views::as_rvalue);
    return true;
  });
  remains.entries.push_back(new_entry("recovered"));
  return remains;
}

// Recovery applies the steps after `last_step`.
void put_snapshot(store::Transaction& transaction, RunRecord record, const Snapshot& snapshot,
                  std::int64_t last_step) {
  Progress progress = snapshot.progress;
  progress.view.emplace_back("lastStep", last_step);
  apply(progress, record);
  record.attempt = snapshot.times;
  record.tenant = snapshot.tenant;
  record.state = snapshot.stored;
  transaction.put(record);
}

void set_status(store::Transaction& transaction, RunRecord record, std::string_view status) {
  record.status = status;
  transaction.put(record);
}

bool began_before_restore(store::Reader& reader, const Snapshot& snapshot) {
  const std::optional<std::string> restored_at = reader.cell(kRestoredAt, 0);
  if (!restored_at) return false;
  const Json stored = Json::parse(snapshot.stored);
  return integer_member(stored.at("state").at("determinism"), "dateNowMs") <=
         base::from_timestamp(*restored_at).value_or(store::kForever);
}

}  // namespace

Saved load_run(store::Store& store, const std::string& id, std::optional<std::uint32_t> times) try {
  RunRecord record;
  Saved saved;
  bool seems_abandoned = false;
  store.read([&](store::Reader& reader) {
    record = find_run(reader, id);
    seems_abandoned = !times && can_be_taken_over(store, reader, record);
  });
  // A holder that finished during that read seemed dead in it. A later one has its last commit.
  if (seems_abandoned) {
    store.read([&](store::Reader& reader) {
      record = find_run(reader, id);
      if (can_be_taken_over(store, reader, record)) saved.remains = remains_of(reader, record);
    });
  }
  if (!saved.remains) check_is_waiting(record, times);
  if (record.state.empty()) throw token_error("unknown", "Only its token can resume this run.");
  saved.stored = Json::parse(record.state);
  return saved;
} catch (const std::invalid_argument& problem) {
  throw damaged_run(id, problem);
}

void enrol_run(store::Transaction& transaction, Lease& lease, const Snapshot& snapshot) {
  if (const auto earlier = transaction.run(lease.run_id())) {
    throw token_error("spent", "The run has been started already. It is " + earlier->status + ".");
  }
  const std::int64_t now = base::wall_time_ms();
  // This step is only for people, so its position need not be asked for.
  append_step(transaction, lease.run_id(), snapshot.entries);
  put_snapshot(transaction,
               {.id = lease.run_id(), .created_at = now, .expires_at = now + kDefaultLifeMs},
               snapshot, 0);
  lease.take(transaction);
}

void claim_waiting(store::Transaction& transaction, Lease& lease, std::uint32_t times) {
  RunRecord record = find_run(transaction, lease.run_id());
  check_is_waiting(record, times);
  set_status(transaction, std::move(record), kRunning);
  lease.take(transaction);
}

void claim_abandoned(store::Transaction& transaction, Lease& lease, const Saved::Remains& remains) {
  const RunRecord record = find_run(transaction, lease.run_id());
  if (!can_be_taken_over(lease.journal().store(), transaction, record) ||
      transaction.last_step(record.id) != remains.last_step) {
    check_is_waiting(record, std::nullopt);
    throw token_error("spent", "The run has been resumed already.");
  }
  append_step(transaction, record.id, {remains.entries.back()});
  lease.take(transaction);
}

void check_lease(store::Reader& reader, const Lease& lease) {
  if (!lease.was_given_up() && lease.is_held(reader)) return;
  const std::optional<RunRecord> record = reader.run(lease.run_id());
  if (record && record->status == kCancelled) check_is_waiting(*record, std::nullopt);
  throw lease_lost_error(lease.run_id());
}

void confirm_lease(const Lease& lease) try {
  if (!lease.has_lapsed()) return;
  std::int64_t until = 0;
  lease.journal().store().write(store::Durability::Process, [&](store::Transaction& transaction) {
    check_lease(transaction, lease);
    until = lease.renew(transaction);
  });
  lease.note_renewal(until);
  // It may have stalled in this commit too.
  if (lease.has_lapsed()) throw lease_lost_error(lease.run_id());
} catch (const store::Unavailable& failure) {
  throw store_error(lease.run_id(), failure);
}

void save_run(store::Transaction& transaction, const std::string& id, const Snapshot& snapshot,
              std::int64_t expires_at) {
  RunRecord record =
      transaction.run(id).value_or(RunRecord{.id = id, .created_at = base::wall_time_ms()});
  record.expires_at = expires_at;
  append_step(transaction, id, snapshot.entries);
  put_snapshot(transaction, std::move(record), snapshot, transaction.last_step(id));
  end_lease(transaction, id);
}

void admit_run(store::Transaction& transaction, const std::string& id, const Snapshot& snapshot) {
  // Its token would be good again once retention had erased the run.
  const std::string mark = "admitted-run:" + id;
  if (transaction.cell(mark, 0)) throw token_error("spent", "The run has been resumed already.");
  if (began_before_restore(transaction, snapshot)) {
    throw token_error(kCancelled,
                      "The run began before the store was restored from a backup, so it may have "
                      "been resumed already.");
  }
  transaction.put_cell(mark, "", store::kForever);
  save_run(transaction, id, snapshot, base::wall_time_ms() + kDefaultLifeMs);
}

void give_back(store::Transaction& transaction, const Lease& lease) {
  if (!lease.is_held(transaction)) return;
  set_status(transaction, find_run(transaction, lease.run_id()), kWaiting);
  end_lease(transaction, lease.run_id());
}

}  // namespace mantlet::run
