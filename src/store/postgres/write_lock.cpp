#include "store/postgres/write_lock.h"

#include "store/postgres/schema.h"

namespace mantlet::store::postgres {

void limit_stalls(Connection& connection) {
  connection.query("SET idle_in_transaction_session_timeout = '3s'", {}, {});
}

std::int64_t take_turn(Connection& connection) {
  connection.send(kBeginWriting);
  connection.send(kTakeWriteLock);
  std::int64_t turn = 0;
  connection.query("SELECT nextval('turns'), version FROM format", {}, [&](const Row& row) {
    refuse_later_schema(connection, row.integer(1));
    turn = row.integer(0);
  });
  return turn;
}

void evict_stalled_holder(Connection& connection) {
  constexpr std::string_view kEvict = R"sql(
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (0, 1299084396, 1) AND granted
      AND datname = current_database() AND state = 'active' AND wait_event_type = 'Client'
      AND query_start < now() - interval '3s'
  )sql";
  connection.query(kEvict, {}, {});
}

}  // namespace mantlet::store::postgres
