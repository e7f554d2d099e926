#include "define.h"

namespace mantlet::node {

void define_grants(Napi::Object& /*exports*/) {}

}  // namespace mantlet::node
