#pragma once

#include <span>
#include <string>

#include "jail/confinement.h"

namespace mantlet::jail {

// The versions of Landlock that first govern each of these.
inline constexpr int kLandlockMoves = 2;
inline constexpr int kLandlockTruncation = 3;
inline constexpr int kLandlockDeviceControl = 5;
inline constexpr int kLandlockSignals = 6;

// 0 if this kernel has no Landlock, or refuses it.
int landlock_version();

// Limits this process and its future children to `grants`, without the `hidden` files, and keeps
// them from tracing or signalling any other process. It needs no_new_privs.
void enter_landlock(std::span<const Grant> grants, std::span<const std::string> hidden = {});

}  // namespace mantlet::jail
