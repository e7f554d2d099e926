// One server's record, encrypted. One machine keeps it in a file, whose lock can be held while a
// token is refreshed, and ends with its process.

#pragma once

#include <mutex>
#include <stop_token>
#include <string>

#include "tools/mcp/oauth/drawer.h"
#include "tools/mcp/oauth/record.h"

namespace mantlet::tools::oauth {

// Safe to share between threads. Its functions throw Error.
class Vault {
 public:
  // INVARIANT: whoever saves has held this since they loaded, so a refresh token is spent once.
  using Lock = std::unique_ptr<Drawer::Hold>;

  Vault(Home home, const Settings& settings);

  // Needs no lock, since it is replaced whole.
  Record load() const;
  // Waits for every other thread and process.
  Lock lock(const std::stop_token& stop) const;
  void save(const Lock& lock, const Record& record) const;

 private:
  Vault(const Vault& model, const std::string& key);

  void derive() const;
  void move_to(const Vault& successor) const;

  Home home_;
  std::shared_ptr<const Drawer> drawer_;
  // The server's name and URL, which the encryption authenticates.
  std::string subject_;
  mutable std::mutex mutex_;
  mutable std::string key_;
  mutable std::string name_;
};

}  // namespace mantlet::tools::oauth
