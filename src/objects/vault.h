// Objects that are compressed, and sealed together with their names, so that the service can
// neither read one nor pass it off as another. docs/formats.md describes them.

#pragma once

#include <cstddef>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "objects/bucket.h"

namespace mantlet::objects {

inline constexpr std::size_t kMaxObjectBytes = 8 << 20;

// The service has answered, and the object is of no use. The message ends a sentence about it, as
// "is missing" does.
struct Unreadable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A secret key, and those before it, which only open.
class Seal {
 public:
  Seal(const std::string& secret, const std::vector<std::string>& previous);

  // 8 hexadecimal digits.
  const std::string& key_id() const { return key_id_; }
  bool has_key(const std::string& id) const { return keys_.contains(id); }

  // Of up to kMaxObjectBytes.
  std::string close(std::string_view name, std::string_view contents) const;
  // Throws Unreadable.
  std::string open(std::string_view name, std::string_view sealed) const;

 private:
  std::string key_id_;
  std::map<std::string, std::string> keys_;
};

// Safe to share between threads. Its functions block, and throw Unavailable.
struct Vault {
  Vault(Settings settings, Seal keys) : bucket(std::move(settings)), seal(std::move(keys)) {}

  void put(const std::string& name, std::string_view contents, const std::stop_token& stop);
  // Throws Unreadable too.
  std::string get(const std::string& name, const std::stop_token& stop);

  Bucket bucket;
  const Seal seal;
};

}  // namespace mantlet::objects
