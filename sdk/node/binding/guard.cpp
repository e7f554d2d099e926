#include "define.h"

namespace mantlet::node {

void define_guard(Napi::Object& /*exports*/) {}

}  // namespace mantlet::node
