// What goes through every row, on a connection of its own. copy_into (store/copy.h) is here too.

#pragma once

#include <string>
#include <vector>

namespace mantlet::store::postgres {

// To a new SQLite file, as of one moment.
void copy_to_file(const std::string& url, const std::string& path);

std::vector<std::string> find_damage(const std::string& url);

}  // namespace mantlet::store::postgres
