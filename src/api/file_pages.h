#pragma once

#include "document/document.h"
#include "sandbox/sandbox.h"

namespace mantlet::api {

// A page of a sandbox's regular files, in the order of their paths, for {pageSize?, pageToken?}.
Json file_page(sandbox::Sandbox& sandbox, const document::Node& input);

}  // namespace mantlet::api
