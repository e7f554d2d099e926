#pragma once

#include "mantlet/json.h"

namespace mantlet::cli {

// The items of every page that `fetch` gives for `query`.
Json::Array all_pages(Json query, const auto& fetch) {
  query.set("pageSize", 1000);
  Json::Array items;
  while (true) {
    const Json page = fetch(query);
    items.append_range(page.at("items").as_array());
    const Json* next = page.find("nextPageToken");
    if (next == nullptr) return items;
    query.set("pageToken", *next);
  }
}

}  // namespace mantlet::cli
