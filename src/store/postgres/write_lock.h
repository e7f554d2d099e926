// One lock for all who write to a database. The audit chain has one head, so nearly every write
// would wait for the one before it in any case. Under the lock, none conflicts or needs a second
// try.

#pragma once

#include <cstdint>
#include <string_view>

#include "store/postgres/connection.h"

namespace mantlet::store::postgres {

// At a stricter level, the statement that waits for the lock would fix what the others see.
inline constexpr std::string_view kBeginWriting = "BEGIN ISOLATION LEVEL READ COMMITTED";
// The number spells "Mntl".
inline constexpr std::string_view kTakeWriteLock = "SELECT pg_advisory_xact_lock(1299084396)";

// Has the server end this connection if it keeps everybody waiting, as a frozen process would.
void limit_stalls(Connection& connection);

// Begins a transaction that holds the lock, and returns its number. If that follows the number of
// an earlier one, nobody has written in between.
std::int64_t take_turn(Connection& connection);

// For a holder that froze halfway through a message, which the server's own limit overlooks.
void evict_stalled_holder(Connection& connection);

}  // namespace mantlet::store::postgres
