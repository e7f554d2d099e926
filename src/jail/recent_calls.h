#pragma once

// The numbers of system calls that are newer than the kernel headers that we build against.

namespace mantlet::jail {

constexpr long kSysClone3 = 435;
constexpr long kSysPidfdGetfd = 438;
constexpr long kSysMountSetattr = 442;
constexpr long kSysLandlockCreateRuleset = 444;
constexpr long kSysLandlockAddRule = 445;
constexpr long kSysLandlockRestrictSelf = 446;

}  // namespace mantlet::jail
