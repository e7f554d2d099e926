#pragma once

namespace mantlet::sandbox {

// Whether less than a tenth of the memory is available: the machine's, or that of a cgroup (of
// version 2) around this process.
bool is_short_of_memory();

}  // namespace mantlet::sandbox
