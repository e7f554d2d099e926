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

std::size_t used = 0;
std::size_t limit = std::numeric_limits<std::size_t>::max() / 2;
std::size_t ceiling = limit;

// Callers chose their limits for Run SDK's 32-bit engine, in which objects and arrays are half the
// size. So those count half. Arrays are the blocks that begin as a realloc of nothing, and the last
// byte of each block says whether it is one.
enum class Origin : char { Malloc, Realloc };
constexpr std::size_t kLargestObjectBytes = 256;

std::size_t usable_size(const void* block) {
  return block == nullptr ? 0 : ::malloc_usable_size(const_cast<void*>(block)) - sizeof(Origin);
}

std::size_t cost(std::size_t size, Origin origin) {
  const bool counts_half = origin == Origin::Realloc || size <= kLargestObjectBytes;
  return counts_half ? size / 2 : size;
}

struct Footprint {
  Origin origin;
  std::size_t cost;
};

Footprint footprint_of(const void* block) {
  const std::size_t size = usable_size(block);
  const Origin origin = static_cast<const Origin*>(block)[size];
  return {origin, cost(size, origin)};
}

// The engine reads `malloc_size` to decide when to collect cycles.
void account(JSMallocState* state, std::size_t freed, std::size_t taken) {
  used = used - freed + taken;
  state->malloc_size = used;
}

// `block` is null for a new one.
void* resize(JSMallocState* state, void* block, Footprint before, std::size_t size) {
  const std::size_t wanted = cost(size, before.origin);
  if (wanted > before.cost && (wanted > ceiling || used - before.cost > ceiling - wanted))
    return nullptr;
  const std::size_t bytes = size + sizeof(Origin);
  void* resized = block == nullptr ? std::malloc(bytes) : std::realloc(block, bytes);
  if (resized == nullptr) {
    if (on_exhaustion != nullptr) on_exhaustion();
    return nullptr;
  }
  const std::size_t usable = usable_size(resized);
  static_cast<Origin*>(resized)[usable] = before.origin;
  account(state, before.cost, cost(usable, before.origin));
  return resized;
}

void* allocate(JSMallocState* state, std::size_t size) {
  return resize(state, nullptr, {Origin::Malloc, 0}, size);
}

void release(JSMallocState* state, void* block) {
  if (block == nullptr) return;
  account(state, footprint_of(block).cost, 0);
  std::free(block);
}

void* reallocate(JSMallocState* state, void* block, std::size_t size) {
  if (size == 0) {
    release(state, block);
    return nullptr;
  }
  const Footprint before = block == nullptr ? Footprint{Origin::Realloc, 0} : footprint_of(block);
  return resize(state, block, before, size);
}

}  // namespace

void (*on_exhaustion)() = nullptr;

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
