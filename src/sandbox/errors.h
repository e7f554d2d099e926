// The codes of the Errors that this folder throws.

#pragma once

#include "mantlet/error.h"

namespace mantlet::sandbox {

inline constexpr const char* kNotFound = "sandbox.not_found";
inline constexpr const char* kFileNotFound = "sandbox.file_not_found";
inline constexpr const char* kBusy = "sandbox.busy";
inline constexpr const char* kConflict = "sandbox.conflict";
inline constexpr const char* kTooLarge = "sandbox.too_large";
inline constexpr const char* kOverloaded = "sandbox.overloaded";
inline constexpr const char* kDiskFull = "sandbox.disk_full";
inline constexpr const char* kUnavailable = "sandbox.unavailable";
inline constexpr const char* kOwnershipLost = "sandbox.ownership_lost";
inline constexpr const char* kDamaged = "sandbox.snapshot_damaged";

}  // namespace mantlet::sandbox
