#include "guest/js/typescript/host_value.h"

namespace mantlet::guest {

HostValue HostValue::object(Members members) {
  return {std::make_shared<Members>(std::move(members))};
}

HostValue HostValue::array(Elements elements) {
  return {std::make_shared<Elements>(std::move(elements))};
}

const HostValue& HostValue::member(std::string_view name) const {
  static const HostValue kMissing;
  if (!is<Object>()) return kMissing;
  for (const auto& [key, value] : *std::get<Object>(data)) {
    if (key == name) return value;
  }
  return kMissing;
}

std::string_view HostValue::text() const {
  if (!is<std::string>()) return {};
  return std::get<std::string>(data);
}

Handle HandleTable::add(HostValue value) {
  if (vacant_.empty()) {
    slots_.push_back(std::move(value));
    return kUndefined + static_cast<Handle>(slots_.size() - 1);
  }
  const Handle handle = vacant_.back();
  vacant_.pop_back();
  slots_[handle - kUndefined] = std::move(value);
  return handle;
}

const HostValue& HandleTable::get(Handle handle) const {
  const std::size_t slot = handle - kUndefined;
  return slot < slots_.size() ? slots_[slot] : slots_.front();
}

HostValue HandleTable::take(Handle handle) {
  if (handle < kFirstAdded || handle - kUndefined >= slots_.size()) return get(handle);
  vacant_.push_back(handle);
  return std::exchange(slots_[handle - kUndefined], {});
}

}  // namespace mantlet::guest
