#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "store/store.h"

namespace mantlet::api {

// Calls `visit` with each page that `list`, such as Reader::runs, gives for `query`, until it
// returns false. The store is free meanwhile. The next page has been read by then, so `visit` may
// erase the record from which that follows.
template <typename Record, typename Query>
void for_each_page(store::Store& store, std::vector<Record> (store::Reader::*list)(const Query&),
                   Query query, const auto& visit) {
  const auto read_page = [&] {
    std::vector<Record> page;
    store.read([&](store::Reader& reader) { page = std::invoke(list, reader, query); });
    return page;
  };
  for (std::vector<Record> page = read_page(); !page.empty();) {
    query.after_id = page.back().id;
    const std::vector<Record> present = std::exchange(page, read_page());
    if (!visit(present)) return;
  }
}

}  // namespace mantlet::api
