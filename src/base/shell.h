#pragma once

#include <string>
#include <string_view>

namespace mantlet::base {

// One word of a command that a person is to paste.
std::string quote_for_shell(std::string_view word);

}  // namespace mantlet::base
