#pragma once

#include <cstdint>
#include <span>

#include "guest/js/typescript/host_value.h"
#include "swc/swc.h"

// The state that the generated code passes to every import. Its header names this type.
struct SwcHost {
  // A range of linear memory, valid until WebAssembly next runs. Traps when out of bounds.
  std::span<char> bytes(std::uint32_t address, std::size_t size) const;

  w2c_swc instance{};
  mantlet::guest::HandleTable handles;
};
