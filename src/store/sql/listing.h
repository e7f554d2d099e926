#pragma once

#include <functional>
#include <string_view>

#include "store/sqlite/connection.h"
#include "store/store.h"

namespace mantlet::store {

// Visits the `columns` of the rows of `table` that `query` selects.
void list(Connection& connection, std::string_view table, std::string_view columns,
          const Query& query, const std::function<void(const Row&)>& visit);

void list_resources(Connection& connection, std::string_view columns, const ResourceQuery& query,
                    const std::function<void(const Row&)>& visit);

std::int64_t count(Connection& connection, std::string_view table, const Query& query);
std::int64_t count(Connection& connection, const ResourceQuery& query);

}  // namespace mantlet::store
