// The JSON that OAuth's endpoints answer with. None of it is trusted to have the right shape.

#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "mantlet/json.h"
#include "net/client.h"
#include "tools/mcp/oauth/settings.h"

namespace mantlet::tools::oauth {

inline constexpr const char* kFailedCode = "mcp.sign_in_failed";

// Throws Error, with that code.
[[noreturn]] void fail(const std::string& message);

struct Answer {
  bool is_success() const { return status / 100 == 2; }
  // These give what is empty for a member that is absent or of another type.
  std::string text(std::string_view key) const;
  Scopes words(std::string_view key) const;
  // The status, and the error's name and description, for a person.
  std::string complaint() const;

  int status = 0;
  // An object, which is empty if the body was none.
  Json body;
};

// Within a time limit of its own. Throws Error if no answer comes.
Answer ask(net::Request request, const std::stop_token& stop);

// Another party's words, as a message may show them.
std::string shown(std::string_view text);

}  // namespace mantlet::tools::oauth
