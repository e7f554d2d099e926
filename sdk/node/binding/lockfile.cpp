#include "define.h"

namespace mantlet::node {

void define_lockfile(Napi::Object& /*exports*/) {}

}  // namespace mantlet::node
