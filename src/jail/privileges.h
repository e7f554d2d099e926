#pragma once

#include <sys/types.h>

#include <cstdint>

// Each of these changes the calling process for good, or throws std::system_error.
namespace mantlet::jail {

// Even root can then neither raise a limit nor regain a capability.
void drop_privileges();

// Lowers both the soft and the hard limit. One that is lower already stays.
void limit_resource(int resource, std::uint64_t value);

// A dump would write a program's data to disk.
void forbid_core_dumps();

// Has the kernel kill this process when `parent`, which must have one thread, ends.
void die_with(pid_t parent);

// Bounds all the memory that this process can map, whatever code it runs.
void limit_address_space(std::uint64_t bytes);

}  // namespace mantlet::jail
