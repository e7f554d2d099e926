#include "define.h"

namespace mantlet::node {

void define_output(Napi::Object& /*exports*/) {}

}  // namespace mantlet::node
