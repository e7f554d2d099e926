#pragma once

#include <string_view>

#include "store/sql/session.h"
#include "store/store.h"

namespace mantlet::store {

// For `LIMIT +?`. The `+` keeps SQLite from preparing the statement again for each value.
std::int64_t as_limit(std::size_t limit);

// Visits the `columns` of the rows of `table` that `query` selects.
void list(Session& session, std::string_view table, std::string_view columns, const Query& query,
          const Visit& visit);

void list_resources(Session& session, std::string_view columns, const ResourceQuery& query,
                    const Visit& visit);

std::int64_t count(Session& session, std::string_view table, const Query& query);
std::int64_t count(Session& session, const ResourceQuery& query);

}  // namespace mantlet::store
