#include "define.h"

namespace mantlet::node {

void define_policy(Napi::Object& /*exports*/) {}

}  // namespace mantlet::node
