// A run's history, for people. docs/durability.md describes it.

#pragma once

#include <string>
#include <string_view>

#include "mantlet/json.h"
#include "store/store.h"

namespace mantlet::run {

// One page, oldest first: {source?, items, nextPageToken?}. Throws std::invalid_argument for a
// token that it has not made.
Json read_timeline(store::Reader& reader, const std::string& run_id, const std::string& page_token);

// Gives `item` a member with the plain JSON of an encoded value. A large one becomes the beginning
// of its JSON text, and the item gets `truncated`.
void set_shortened(Json& item, std::string_view key, const std::string& encoded);

}  // namespace mantlet::run
