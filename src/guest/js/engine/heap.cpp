#include "guest/js/engine/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>

namespace mantlet::guest::heap {
namespace {

constexpr std::size_t kLoanBytes = 128 * 1024;
constexpr std::size_t kMaxLentBytes = 1024 * 1024;
constexpr std::size_t kBytesBeforeFirstCollection = 8 * 1024 * 1024;
// What malloc keeps beside each block.
constexpr std::size_t kBlockOverhead = 8;

std::size_t used = 0;
std::size_t limit = std::numeric_limits<std::size_t>::max() / 2;
std::size_t ceiling = limit;

std::size_t usable_size(const void* block) {
  return ::malloc_usable_size(const_cast<void*>(block));
}

std::size_t cost_of(const void* block) {
  return block == nullptr ? 0 : usable_size(block) + kBlockOverhead;
}

// The engine reads `malloc_size` to decide when to collect cycles.
void account(JSMallocState* state, std::size_t freed, std::size_t taken) {
  used = used - freed + taken;
  state->malloc_size = used;
}

bool fits(std::size_t more) {
  return more <= ceiling && used <= ceiling - more;
}

void* allocate(JSMallocState* state, std::size_t size) {
  void* block = fits(size) ? std::malloc(size) : nullptr;
  account(state, 0, cost_of(block));
  return block;
}

void release(JSMallocState* state, void* block) {
  account(state, cost_of(block), 0);
  std::free(block);
}

void* reallocate(JSMallocState* state, void* block, std::size_t size) {
  if (size == 0) {
    release(state, block);
    return nullptr;
  }
  const std::size_t before = cost_of(block);
  if (size > before && !fits(size - before)) return nullptr;
  void* moved = std::realloc(block, size);
  if (moved != nullptr) account(state, before, cost_of(moved));
  return moved;
}

}  // namespace

const JSMallocFunctions kAllocator{allocate, release, reallocate, usable_size};

// Touching a fresh page costs more than filling it. So freed blocks are kept for reuse, and a run
// that outgrows the start of the heap goes on in huge pages, if the kernel offers them.
void tune() {
  constexpr std::size_t kHugePage = 2 * 1024 * 1024;
  constexpr std::size_t kHugeBytes = 12 * kHugePage;
  // The realm and a small run fit in this.
  constexpr std::size_t kOrdinaryBytes = kHugePage / 2;
  constexpr std::size_t kReserve = kHugePage + kOrdinaryBytes + kHugeBytes;
  ::mallopt(M_MMAP_THRESHOLD, kReserve + kHugePage);
  ::mallopt(M_TRIM_THRESHOLD, 2 * kReserve);

  static void* reserve = std::malloc(kReserve);
  if (reserve == nullptr) return;
  const auto address = reinterpret_cast<std::uintptr_t>(reserve);
  const std::size_t padding = kHugePage - (address + kOrdinaryBytes) % kHugePage;
  ::madvise(static_cast<char*>(reserve) + padding + kOrdinaryBytes, kHugeBytes, MADV_HUGEPAGE);
  // All but the padding goes back to malloc, which hands it out next.
  if (void* shrunk = std::realloc(reserve, padding)) reserve = shrunk;
}

void limit_to(JSRuntime* runtime, std::size_t bytes) {
  limit = ceiling = used + bytes;
  // A collection writes to every object, and so copies every page shared with the zygote.
  JS_SetGCThreshold(runtime, used + std::min(bytes / 4, kBytesBeforeFirstCollection));
}

void lend_headroom() {
  ceiling = std::clamp(used + kLoanBytes, limit, limit + kMaxLentBytes);
}

}  // namespace mantlet::guest::heap
