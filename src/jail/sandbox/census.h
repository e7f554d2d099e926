// What /proc says of the processes in a sandbox.

#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mantlet::jail {

// The bytes that lines such as `RssAnon: 12 kB` add up to, in a file of /proc. 0 if it has gone.
std::uint64_t bytes_in_report(const std::string& path,
                              std::initializer_list<std::string_view> names);

bool has_ended(pid_t process);

// Without the caller, `spared`, and those that have ended and only wait to be reaped.
std::vector<pid_t> other_processes(pid_t spared);

// Whether they hold more than `limit` together. A page that several share counts in part for each.
bool hold_more_than(const std::vector<pid_t>& processes, std::uint64_t limit);

}  // namespace mantlet::jail
