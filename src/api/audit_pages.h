#pragma once

#include "document/document.h"
#include "store/store.h"

namespace mantlet::api {

// A page of the audit log, for {pageSize?, pageToken?, after?}. It is newest first, or with `after`
// oldest first from the entry that follows that sequence.
Json audit_page(store::Store& store, const document::Node& input);

}  // namespace mantlet::api
