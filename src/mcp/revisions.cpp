#include "mcp/revisions.h"

namespace mantlet::mcp {

Json own_info() {
  return Json::Object{{"name", "mantlet"}, {"version", MANTLET_VERSION}};
}

}  // namespace mantlet::mcp
