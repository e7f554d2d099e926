#pragma once

#include "store/sqlite/connection.h"

namespace mantlet::store {

// Creates or migrates the tables. A database of another program, or of a later Mantlet, is refused
// before anything is written to it.
void prepare_schema(Connection& connection);

// Fails if a later Mantlet has migrated the database since it was opened.
void refuse_later_schema(Connection& connection);

}  // namespace mantlet::store
