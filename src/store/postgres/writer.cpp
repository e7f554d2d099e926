#include "store/postgres/writer.h"

#include <thread>
#include <utility>

#include "base/crypto.h"
#include "base/text.h"
#include "store/postgres/write_lock.h"

namespace mantlet::store::postgres {
namespace {

using namespace std::chrono_literals;

// Long enough for most restarts.
constexpr auto kLongestDoubt = 5s;
constexpr auto kPause = 100ms;
constexpr std::int64_t kHourMs = 60 * 60 * 1000;
constexpr std::string_view kLockTimeout = "55P03";

std::string new_receipt_key() {
  return std::string(kReceiptPrefix) + base::to_hex(base::random_bytes(16));
}

}  // namespace

Writer::Writer(const std::string& url)
    : pool_(url, 1,
            [this](Connection& connection) {
              limit_stalls(connection);
              // This may be another server, with turns of its own.
              recollection_ = {};
            }),
      receipt_key_(new_receipt_key()) {}

void Writer::transact(const std::function<void(Tables&)>& work) {
  committing_since_.reset();
  try {
    pool_.lend([&](Connection& connection) { try_to_transact(connection, work); });
  } catch (const Refused& refusal) {
    if (refusal.sqlstate == kLockTimeout) pool_.lend(evict_stalled_holder);
    throw;
  } catch (const DatabaseFailure& loss) {
    if (!committing_since_ || !finds_receipt(loss)) throw;
  }
}

void Writer::try_to_transact(Connection& connection, const std::function<void(Tables&)>& work) {
  recollection_.begin(take_turn(connection));
  Backlog backlog(connection);
  WritingTables tables(connection, backlog, recollection_);
  tables_ = &tables;
  try {
    work(tables);
    // `work` may have caught a failure of the connection. This repeats it.
    connection.check_has_not_failed();
    if (backlog.additions() > 0) backlog.add(next_receipt());
    backlog.send();
  } catch (...) {
    connection.end_without_waiting("ROLLBACK");
    throw;
  }
  if (backlog.additions() == 0) {
    connection.end_without_waiting("COMMIT");
  } else {
    committing_since_ = base::now();
    connection.commit();
  }
  recollection_.confirm();
}

// The database's own record of a transaction would not do: after a crash it reuses their ids.
CellChange Writer::next_receipt() {
  // An expiry that seldom changes spares the index.
  const std::int64_t expires_at = (base::wall_time_ms() / kHourMs + 2) * kHourMs;
  return {receipt_key_, Cell{std::to_string(++commits_), expires_at}};
}

bool Writer::finds_receipt(const DatabaseFailure& loss) {
  std::optional<bool> is_stored;
  const auto read_receipt = [&](Connection& connection) {
    // Once the lock is ours, the earlier transaction has ended one way or the other.
    take_turn(connection);
    if (Tables(connection).cell(receipt_key_, 0) == std::to_string(commits_)) {
      // It may be on the primary alone. A later commit waits until the standbys have both.
      connection.send("UPDATE cells SET value = value WHERE key = ?", {receipt_key_});
      connection.commit();
      is_stored = true;
    } else {
      connection.end_without_waiting("COMMIT");
      is_stored = false;
    }
  };
  const base::Instant deadline = committing_since_.value_or(base::now()) + kLongestDoubt;
  while (!is_stored.has_value()) {
    try {
      pool_.lend(read_receipt);
    } catch (const Unavailable&) {
      if (base::now() >= deadline) {
        throw InDoubt(std::string(loss.what()) + " The last change may have been stored.",
                      loss.cause + " during a change, which may have been stored");
      }
      std::this_thread::sleep_for(kPause);
    }
  }
  return *is_stored;
}

void Writer::after_fork(bool is_child) {
  if (is_child) receipt_key_ = new_receipt_key();
  pool_.after_fork(is_child);
}

}  // namespace mantlet::store::postgres
