// The authorisation code flow. Its state is in the vault, so one process may begin it and another
// finish it.

#pragma once

#include <stop_token>
#include <string>

#include "base/descriptor.h"
#include "net/client.h"
#include "tools/mcp/oauth/challenge.h"
#include "tools/mcp/oauth/vault.h"

namespace mantlet::tools::oauth {

// A socket that listens on 127.0.0.1, or none if the port is taken. Port 0 is any.
base::Descriptor listen_on(std::uint16_t port);

// Safe to share between threads. Its functions block, and throw Error.
class SignIn {
 public:
  struct Begun {
    Invitation invitation;
    // For the browser to come back to.
    base::Descriptor listener;
  };

  SignIn(Settings settings, Home home);

  // What the server says to a request with no token.
  Challenge probe(const net::Headers& headers, const std::stop_token& stop) const;

  // Replaces any invitation. It asks for `more`, and the scopes of earlier ones, beside those that
  // the challenge or the settings name.
  Begun begin(const Vault::Lock& lock, const Challenge& challenge, Scopes more,
              const std::stop_token& stop) const;

  // Takes the query that the browser came back with. Returns false, and changes nothing, unless
  // that belongs to the invitation.
  bool finish(const net::Parameters& query) const;

  // Whether the stored tokens came of this invitation, in any process.
  bool came_of(const Invitation& invitation) const;

  // Returns whether there was a sign-in.
  bool forget() const;

  const Settings& settings() const { return settings_; }
  const Home& home() const { return home_; }
  const Vault& vault() const { return vault_; }

 private:
  base::Descriptor open_listener(const Vault::Lock& lock, Record& record) const;

  Settings settings_;
  Home home_;
  Vault vault_;
};

}  // namespace mantlet::tools::oauth
