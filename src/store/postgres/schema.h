#pragma once

#include <cstdint>

#include "store/postgres/connection.h"

namespace mantlet::store::postgres {

// Creates or migrates the tables. Any number of processes may do so at once.
void prepare_schema(Connection& connection);

// Throws Misconfigured if a later Mantlet has migrated the database to `version`.
void refuse_later_schema(const Connection& connection, std::int64_t version);

}  // namespace mantlet::store::postgres
