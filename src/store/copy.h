#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace mantlet::store {

// Copies every record of an SQLite file, in one transaction, to a PostgreSQL database that has
// none. Returns how many each table got. Throws Unavailable.
std::map<std::string, std::int64_t> copy_into(const std::string& sqlite_path,
                                              const std::string& url);

}  // namespace mantlet::store
