#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace mantlet::guest {

// The prelude or a unit of the library, as QuickJS bytecode that bundle.ts compiled.
struct Bundle {
  std::string_view name;
  std::span<const std::uint8_t> bytecode;
};

std::span<const Bundle> bundles();

// What only a sandbox needs. The linker leaves it out of the worker.
Bundle driver_bundle();

}  // namespace mantlet::guest
