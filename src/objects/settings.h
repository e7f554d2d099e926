// Where a bucket is, and who asks. docs/object-storage.md lists the variables.

#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "net/url.h"

namespace mantlet::objects {

struct Credentials {
  std::string key_id;
  std::string secret;
  // Empty unless they are temporary.
  std::string session_token;
};

// A role that a token in a file can be exchanged for.
struct WebIdentity {
  std::string token_file;
  std::string role_arn;
  std::string session_name;
  net::Url service;
};

// Gives the empty text for one that is not set.
using Environment = std::function<std::string(const char* name)>;
std::string process_variable(const char* name);

struct Settings {
  // `location` is s3://BUCKET or s3://BUCKET/PREFIX. Throws std::invalid_argument.
  static Settings read(std::string_view location, const Environment& variable = process_variable);

  // The bucket itself. Its target ends in a slash.
  net::Url url;
  // Empty, or it ends in a slash.
  std::string prefix;
  std::string region;
  // These come first, if they are set.
  Credentials credentials;
  WebIdentity identity;
  // s3://BUCKET/PREFIX, for messages.
  std::string name;
};

// Without a byte order mark, or the white space that files and secrets tend to end in.
std::string trimmed(std::string_view text);

}  // namespace mantlet::objects
