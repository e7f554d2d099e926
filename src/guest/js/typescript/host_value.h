// The few JavaScript values that SWC's binding exchanges with its host: options in, results out.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace mantlet::guest {

struct HostValue {
  using Undefined = std::monostate;
  using Members = std::vector<std::pair<std::string, HostValue>>;
  using Elements = std::vector<HostValue>;
  using Object = std::shared_ptr<Members>;
  using Array = std::shared_ptr<Elements>;

  static HostValue object(Members members);
  static HostValue array(Elements elements);

  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(data);
  }

  // Undefined unless this is an object that has the member.
  const HostValue& member(std::string_view name) const;

  // Empty unless this is a string.
  std::string_view text() const;

  std::variant<Undefined, std::nullptr_t, bool, double, std::string, Object, Array> data;
};

using Handle = std::uint32_t;

// WebAssembly refers to host values by number, and drops each number when it is done with it.
class HandleTable {
 public:
  // wasm-bindgen assumes that this handle and the next three are undefined, null, true and false.
  static constexpr Handle kUndefined = 128;

  Handle add(HostValue value);
  const HostValue& get(Handle handle) const;
  HostValue take(Handle handle);

 private:
  static constexpr Handle kFirstAdded = kUndefined + 4;

  std::vector<HostValue> slots_ = {{}, {nullptr}, {true}, {false}};
  std::vector<Handle> vacant_;
};

}  // namespace mantlet::guest
