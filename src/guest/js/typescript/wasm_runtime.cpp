#include "guest/js/typescript/wasm_runtime.h"

#include <sys/mman.h>

#include <csetjmp>
#include <cstdint>
#include <cstdlib>

#include "swc/swc.h"

extern "C" {
// Every generated function traps if its frame lies below this address.
std::uintptr_t swc_stack_limit = 0;
}

namespace mantlet::guest {
namespace {

// Leaves room within 4 MiB for the frame that crosses the limit, and for the imports.
constexpr std::uintptr_t kStackBytes = (4 * 1024 - 128) * 1024;

std::jmp_buf trap_target;
Trap last_trap;

[[noreturn]] void raise_trap(Trap trap) {
  last_trap = trap;
  std::longjmp(trap_target, 1);
}

void set_pages(wasm_rt_memory_t& memory, void* mapping, std::uint64_t pages) {
  if (mapping == MAP_FAILED) raise_trap(Trap::OutOfMemory);
  memory.data = static_cast<std::uint8_t*>(mapping);
  memory.pages = pages;
  memory.size = pages * memory.page_size;
  memory.data_end = memory.data + memory.size;
}

}  // namespace

std::expected<void, Trap> catch_trap(const std::function<void()>& body) {
  swc_stack_limit = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - kStackBytes;
  // Unlike sigsetjmp, this leaves the signal mask alone and so makes no system call.
  if (setjmp(trap_target) != 0) return std::unexpected(last_trap);
  body();
  return {};
}

// wasm-rt.h declares the functions below.
extern "C" {

bool wasm_rt_is_initialized() {
  return true;
}

void wasm_rt_trap(wasm_rt_trap_t trap) {
  // Rust keeps a second stack at the bottom of linear memory, which overflows out of bounds.
  const bool overflowed = trap == WASM_RT_TRAP_EXHAUSTION || trap == WASM_RT_TRAP_OOB;
  raise_trap(overflowed ? Trap::OutOfStack : Trap::Panic);
}

void wasm_rt_allocate_memory(wasm_rt_memory_t* memory, std::uint64_t initial_pages,
                             std::uint64_t max_pages, bool is64, std::uint32_t page_size) {
  memory->page_size = page_size;
  memory->max_pages = max_pages;
  memory->is64 = is64;
  void* mapping = mmap(nullptr, initial_pages * page_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  set_pages(*memory, mapping, initial_pages);
}

std::uint64_t wasm_rt_grow_memory(wasm_rt_memory_t* memory, std::uint64_t pages) {
  const std::uint64_t before = memory->pages;
  const std::uint64_t after = before + pages;
  // Told of a failure, Rust would abort in a way that looks like any other panic.
  if (after > memory->max_pages) raise_trap(Trap::OutOfMemory);
  set_pages(*memory, mremap(memory->data, memory->size, after * memory->page_size, MREMAP_MAYMOVE),
            after);
  return before;
}

void wasm_rt_free_memory(wasm_rt_memory_t* memory) {
  if (memory->data != nullptr) munmap(memory->data, memory->size);
}

void wasm_rt_allocate_funcref_table(wasm_rt_funcref_table_t* table, std::uint32_t elements,
                                    std::uint32_t max_elements) {
  table->data = static_cast<wasm_rt_funcref_t*>(std::calloc(elements, sizeof(wasm_rt_funcref_t)));
  if (table->data == nullptr) raise_trap(Trap::OutOfMemory);
  table->size = elements;
  table->max_size = max_elements;
}

void wasm_rt_free_funcref_table(wasm_rt_funcref_table_t* table) {
  std::free(table->data);
}

}  // extern "C"

}  // namespace mantlet::guest
