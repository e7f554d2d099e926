// A client of S3, or of a service that speaks its protocol.

#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "net/client.h"
#include "objects/credentials.h"
#include "objects/settings.h"

namespace mantlet::objects {

// Keys are those beneath the settings' prefix. Safe to share between threads. Its functions block,
// and throw Unavailable.
class Bucket {
 public:
  using OnPage = std::function<void(const std::vector<std::string>& keys)>;

  explicit Bucket(Settings settings) : settings_(std::move(settings)), credentials_(settings_) {}

  void put(const std::string& key, std::string_view bytes, const std::stop_token& stop);
  // Absent only if the service itself says that the bucket has no such key.
  std::optional<std::string> get(const std::string& key, const std::stop_token& stop);
  // It need not exist.
  void remove(const std::string& key, const std::stop_token& stop);
  // `on_page` gets the rest of each key that begins with `start`.
  void list(const std::string& start, const OnPage& on_page, const std::stop_token& stop);

  // Tries each of those.
  void probe(const std::stop_token& stop);

  const std::string& name() const { return settings_.name; }

 private:
  net::Reply send(const char* method, const std::string& target, std::string_view body,
                  const std::stop_token& stop);
  std::string target_of(const std::string& key) const;
  [[noreturn]] void fail(const net::Reply& reply) const;

  const Settings settings_;
  CredentialSource credentials_;
  net::Client client_;
};

}  // namespace mantlet::objects
