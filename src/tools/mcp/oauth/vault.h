// One server's record, in an encrypted file. It is not in the store, because its lock is held while
// a token is refreshed, and that must hold up no other call.

#pragma once

#include <mutex>
#include <stop_token>
#include <string>

#include "base/descriptor.h"
#include "tools/mcp/oauth/record.h"

namespace mantlet::tools::oauth {

// Safe to share between threads. Its functions throw Error.
class Vault {
 public:
  // INVARIANT: whoever saves has held this since they loaded, so a refresh token is spent once.
  struct Lock {
    ~Lock();

    base::Descriptor file;
  };

  Vault(Home home, const Settings& settings);

  // Needs no lock, since the file is replaced whole.
  Record load() const;
  // Waits for every other thread and process.
  Lock lock(const std::stop_token& stop) const;
  void save(const Lock& lock, const Record& record) const;

 private:
  Vault(const Vault& model, const std::string& key);

  void derive() const;
  void move_to(const Vault& successor) const;

  Home home_;
  // The server's name and URL, which the encryption authenticates.
  std::string subject_;
  mutable std::mutex mutex_;
  mutable std::string key_;
  mutable std::string path_;
};

}  // namespace mantlet::tools::oauth
