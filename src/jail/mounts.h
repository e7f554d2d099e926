// The kernel's mount calls that work on descriptors, so that no path is resolved twice.

#pragma once

#include <cstdint>
#include <string>

#include "base/descriptor.h"
#include "jail/confinement.h"

namespace mantlet::jail {

// Each of these three returns a mount that is attached nowhere yet.
base::Descriptor new_memory_file_system(std::uint64_t bytes, std::uint64_t files);
// Read-only. Returns none where the kernel refuses, as when a container masks parts of /proc.
base::Descriptor new_process_file_system();
// Of a place and the mounts beneath it.
base::Descriptor copy_mounts(const base::Descriptor& place);

// These only ever take rights away: the first from all the mounts beneath too.
void restrict_mounts(const base::Descriptor& mount, Access access);
void make_top_mount_read_only(const base::Descriptor& mount);

void attach(const base::Descriptor& mount, const base::Descriptor& place);

}  // namespace mantlet::jail
