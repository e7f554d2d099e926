// Guesses at what a name is for, and at whether a person or a random generator wrote a value.

#pragma once

#include <string_view>

namespace mantlet::output {

enum class Holds {
  Nothing,
  // Such as stripe_key, which may as well be a key into a table.
  SomeKey,
  // Such as accessToken, which may as well be a parser's.
  Token,
  // Such as client_secret or apiKey.
  Secret,
  Password,
};

Holds what_name_holds(std::string_view name);

// Made of words, as identifiers are: accessToken, user.api_key, utf8-text.
bool is_wordy(std::string_view value);

// Several words with something between them.
bool is_phrase(std::string_view value);

// It has a long stretch in which letters and digits mix.
bool looks_random(std::string_view value);

// It stands where a secret would: ${TOKEN}, <password>, ****, your-api-key.
bool is_placeholder(std::string_view value);

// It says where a secret is: a path or a URL.
bool is_location(std::string_view value);

}  // namespace mantlet::output
