// Each of these looks for one kind of secret at a place where the scan saw a sign of it.

#pragma once

#include <bitset>
#include <optional>

#include "output/secrets/secrets.h"

namespace mantlet::output {

// So that the scan stays linear, a look that reads far and finds nothing says how far it read.
struct Look {
  std::optional<Finding> found;
  std::size_t read_to = 0;
};

// The first two characters of every provider's token, by which most words are dismissed.
using Openings = std::bitset<1 << 14>;
const Openings& token_openings();

inline std::size_t opening_of(char first, char second) {
  return std::size_t(first & 0x7F) << 7 | std::size_t(second & 0x7F);
}

// `at` starts a word.
Look provider_token_at(std::string_view text, std::size_t at);
// `at` lies in a name such as API_KEY.
Look assignment_at(std::string_view text, std::size_t at);
// `at` starts the word "Bearer", "Basic", "KEY" or "://".
Look bearer_token_at(std::string_view text, std::size_t at);
Look basic_credentials_at(std::string_view text, std::size_t at);
Look private_key_at(std::string_view text, std::size_t at);
Look url_password_at(std::string_view text, std::size_t at);

// Logs and URLs put an escape such as \n, %20 or a colour's directly before a word. Given where a
// run of letters and digits starts, this returns where the word does.
std::size_t after_escape(std::string_view text, std::size_t at);

}  // namespace mantlet::output
