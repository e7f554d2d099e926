// The part of wasm-bindgen's JavaScript glue that `transformSync` uses, for the values that we pass
// it. generate_swc.ts gives these functions their names, and makes every other import trap.

#include "guest/js/typescript/imports.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>

using mantlet::guest::Handle;
using mantlet::guest::HandleTable;
using mantlet::guest::HostValue;

namespace {

// The value behind a handle. Traps where JavaScript would throw a TypeError.
template <typename T>
const T& require(const SwcHost* host, Handle handle) {
  const T* value = std::get_if<T>(&host->handles.get(handle).data);
  if (value == nullptr) wasm_rt_trap(WASM_RT_TRAP_UNREACHABLE);
  return *value;
}

bool is_nullish(const HostValue& value) {
  return value.is<HostValue::Undefined>() || value.is<std::nullptr_t>();
}

const HostValue& member_of(const SwcHost* host, Handle object, Handle key) {
  return host->handles.get(object).member(require<std::string>(host, key));
}

}  // namespace

std::span<char> SwcHost::bytes(std::uint32_t address, std::size_t size) const {
  if (address + size > instance.w2c_memory.size) wasm_rt_trap(WASM_RT_TRAP_UNREACHABLE);
  return {reinterpret_cast<char*>(instance.w2c_memory.data) + address, size};
}

// Handles

Handle swc_clone_handle(SwcHost* host, Handle value) {
  return host->handles.add(host->handles.get(value));
}

void swc_drop_handle(SwcHost* host, Handle value) {
  host->handles.take(value);
}

// Type tests

u32 swc_is_undefined(SwcHost* host, Handle value) {
  return host->handles.get(value).is<HostValue::Undefined>();
}

u32 swc_is_string(SwcHost* host, Handle value) {
  return host->handles.get(value).is<std::string>();
}

u32 swc_is_object(SwcHost* host, Handle value) {
  return host->handles.get(value).is<HostValue::Object>();
}

u32 swc_is_function(SwcHost* /*host*/, Handle /*value*/) {
  return false;
}

// Asked only of the options object.
u32 swc_is_falsy(SwcHost* host, Handle value) {
  return is_nullish(host->handles.get(value));
}

// Asked only as `value == null`.
u32 swc_loosely_equal(SwcHost* host, Handle left, Handle right) {
  return is_nullish(host->handles.get(left)) && is_nullish(host->handles.get(right));
}

// Primitives

u32 swc_boolean_get(SwcHost* host, Handle value) {
  constexpr u32 kNotBoolean = 2;
  if (!host->handles.get(value).is<bool>()) return kNotBoolean;
  return require<bool>(host, value);
}

Handle swc_number_new(SwcHost* host, f64 number) {
  return host->handles.add({number});
}

Handle swc_string_new(SwcHost* host, u32 address, u32 size) {
  const std::span<char> text = host->bytes(address, size);
  return host->handles.add({std::string(text.data(), text.size())});
}

// Copies a string into linear memory, and stores its address and size at `result`.
void swc_string_get(SwcHost* host, u32 result, Handle value) {
  const auto& text = require<std::string>(host, value);
  const auto size = static_cast<u32>(text.size());
  const u32 address = swc_malloc(&host->instance, size, /*alignment*/ 1);
  std::ranges::copy(text, host->bytes(address, size).begin());

  const std::array slice = {address, size};
  std::memcpy(host->bytes(result, sizeof slice).data(), slice.data(), sizeof slice);
}

// Objects

Handle swc_object_new(SwcHost* host) {
  return host->handles.add(HostValue::object({}));
}

Handle swc_object_get(SwcHost* host, Handle object, Handle key) {
  return host->handles.add(member_of(host, object, key));
}

u32 swc_object_has(SwcHost* host, Handle key, Handle object) {
  return !member_of(host, object, key).is<HostValue::Undefined>();
}

void swc_object_set(SwcHost* host, Handle object, Handle key, Handle value) {
  HostValue::Members& members = *require<HostValue::Object>(host, object);
  const HostValue name = host->handles.take(key);
  members.emplace_back(name.text(), host->handles.take(value));
}

Handle swc_object_entries(SwcHost* host, Handle object) {
  const HostValue::Members& members = *require<HostValue::Object>(host, object);
  HostValue::Elements entries;
  for (const auto& [key, value] : members) {
    entries.push_back(HostValue::array({{key}, value}));
  }
  return host->handles.add(HostValue::array(std::move(entries)));
}

// These two serve only to look up `object[Symbol.iterator]`, and no object here is iterable.

Handle swc_symbol_iterator(SwcHost* /*host*/) {
  return HandleTable::kUndefined;
}

Handle swc_reflect_get(SwcHost* /*host*/, Handle /*object*/, Handle /*key*/) {
  return HandleTable::kUndefined;
}

// Arrays

u32 swc_array_length(SwcHost* host, Handle array) {
  return static_cast<u32>(require<HostValue::Array>(host, array)->size());
}

Handle swc_array_get(SwcHost* host, Handle array, u32 index) {
  const HostValue::Elements& elements = *require<HostValue::Array>(host, array);
  return index < elements.size() ? host->handles.add(elements[index]) : HandleTable::kUndefined;
}
