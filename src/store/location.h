// What names a store: a path, kInMemory, or a URL as libpq reads it.

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mantlet::store {

bool is_database_url(std::string_view location);

// For what is no such URL: a mistyped one, or libpq's `host=… dbname=…`. Taken for a path, it would
// give each replica a store of its own.
bool is_meant_for_postgres(std::string_view location);

// Whether a store of this `Store::kind` is shared among machines.
inline bool is_distributed(std::string_view kind) {
  return kind == "postgresql";
}

// Why a PostgreSQL URL cannot be read. It quotes nothing that may be a password.
std::optional<std::string> mistake_in_url(const std::string& url);

// For messages: a URL has no password and no parameters.
std::string displayed(const std::string& location);

// Empty if there is none.
std::string password_in(const std::string& location);

}  // namespace mantlet::store
