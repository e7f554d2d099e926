#pragma once

#include "server/agent_engine/catalog.h"
#include "server/request.h"

namespace mantlet::server::agent_engine {

// Gives what a client is shown, or nothing for an entry that has outlived its native record.
using View = std::function<std::optional<Json>(const Entry&)>;

// The page of `parent`'s collection that the request's `filter`, `pageSize` and `pageToken` select.
Json list_page(const Catalog& catalog, const Collection& collection, const std::string& parent,
               const Request& request, const View& view);

// Of a collection that holds nothing. It refuses the same queries.
Json empty_page(std::string_view collection, const Request& request);

}  // namespace mantlet::server::agent_engine
