#include "define.h"

namespace mantlet::node {

void define_supervisor(Napi::Object& /*exports*/) {}

}  // namespace mantlet::node
