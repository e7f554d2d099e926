#pragma once

#include <string>

namespace mantlet::store {

// What a PostgreSQL server says of itself, and of one connection to it.
struct Inspection {
  // Such as "18.1".
  std::string version;
  // As SQL names it.
  std::string role;
  // Whether Mantlet has made its tables, and whether this role could.
  bool has_tables = false;
  bool may_create = false;
  bool is_read_only = false;
  bool syncs_commits = true;
  bool has_standby = false;
  bool waits_for_standby = false;

  // By a Unix socket or on loopback.
  bool is_local = false;
  // Such as "TLSv1.3", or empty.
  std::string tls_protocol;
  // The one in effect, wherever it was set.
  std::string sslmode;
};

// It changes nothing in the database. Throws Unavailable.
Inspection inspect(const std::string& url);

}  // namespace mantlet::store
