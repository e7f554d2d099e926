#include "wire/frames.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>

#include "base/text.h"

namespace mantlet::wire {
namespace {

using Size = std::uint32_t;

constexpr std::size_t kSmallestRead = 2048;
constexpr std::size_t kRoomForShortFields = 64;

template <typename Field>
void put(std::string& out, const Field& field) {
  if constexpr (std::is_scalar_v<Field>) {
    out.append(reinterpret_cast<const char*>(&field), sizeof field);
  } else if constexpr (std::is_same_v<Field, std::string>) {
    put(out, static_cast<Size>(field.size()));
    // Without room for the fields that follow, a long text would be copied again.
    base::reserve_more(out, field.size() + kRoomForShortFields);
    out += field;
  } else if constexpr (std::is_same_v<Field, std::vector<std::string>>) {
    put(out, static_cast<Size>(field.size()));
    for (const std::string& item : field) {
      put(out, item);
    }
  } else {
    std::apply([&out](const auto&... parts) { (put(out, parts), ...); }, field.fields());
  }
}

std::string_view take(std::string_view& in, std::size_t count) {
  if (count > in.size()) throw std::invalid_argument("a field runs past the end of its frame");
  const std::string_view taken = in.substr(0, count);
  in.remove_prefix(count);
  return taken;
}

template <typename Integer>
Integer take_integer(std::string_view& in) {
  Integer integer = 0;
  take(in, sizeof integer).copy(reinterpret_cast<char*>(&integer), sizeof integer);
  return integer;
}

template <typename Field>
void get(std::string_view& in, Field& field) {
  if constexpr (std::is_same_v<Field, bool>) {
    field = take_integer<std::uint8_t>(in) != 0;
  } else if constexpr (std::is_enum_v<Field>) {
    field = static_cast<Field>(take_integer<std::underlying_type_t<Field>>(in));
    if (field >= Field::Count) throw std::invalid_argument("a field is out of range");
  } else if constexpr (std::is_integral_v<Field>) {
    field = take_integer<Field>(in);
  } else if constexpr (std::is_same_v<Field, std::string>) {
    field = take(in, take_integer<Size>(in));
  } else if constexpr (std::is_same_v<Field, std::vector<std::string>>) {
    for (Size count = take_integer<Size>(in); count > 0; --count) {
      get(in, field.emplace_back());
    }
  } else {
    std::apply([&in](auto&... parts) { (get(in, parts), ...); }, field.fields());
  }
}

template <typename Message, std::size_t Index = 0>
Message decode(std::uint8_t selector, std::string_view in) {
  if constexpr (Index == std::variant_size_v<Message>) {
    throw std::invalid_argument("a frame is of no known type");
  } else {
    if (selector != Index) return decode<Message, Index + 1>(selector, in);
    std::variant_alternative_t<Index, Message> message;
    get(in, message);
    if (!in.empty()) throw std::invalid_argument("a frame is longer than its fields");
    return message;
  }
}

template <typename Message>
void encode(std::string& out, const Message& message) {
  const std::size_t start = out.size();
  put(out, Size{0});
  put(out, static_cast<std::uint8_t>(message.index()));
  std::visit([&out](const auto& alternative) { put(out, alternative); }, message);
  const auto size = static_cast<Size>(out.size() - start - sizeof(Size));
  std::memcpy(&out[start], &size, sizeof size);
}

}  // namespace

void append_frame(std::string& out, const ToGuest& message) {
  encode(out, message);
}

void append_frame(std::string& out, const FromGuest& message) {
  encode(out, message);
}

template <typename Message>
std::span<char> FrameReader<Message>::space() {
  const std::size_t held = end_ - begin_;
  const std::size_t wanted = std::max(held, awaited_) + kSmallestRead;
  if (wanted > capacity_) {
    capacity_ = wanted + kSmallestRead;
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
    std::copy_n(buffer_.get() + begin_, held, larger.get());
    buffer_ = std::move(larger);
  } else if (begin_ > 0) {
    std::memmove(buffer_.get(), buffer_.get() + begin_, held);
  }
  begin_ = 0;
  end_ = held;
  return {buffer_.get() + end_, capacity_ - end_};
}

template <typename Message>
std::optional<Message> FrameReader<Message>::next() {
  std::string_view in(buffer_.get() + begin_, end_ - begin_);
  if (in.size() < sizeof(Size)) return std::nullopt;
  const Size size = take_integer<Size>(in);
  if (size > max_frame_bytes_)
    throw std::invalid_argument("a frame is larger than the limits allow");
  if (in.size() < size) {
    awaited_ = sizeof(Size) + size;
    return std::nullopt;
  }
  awaited_ = 0;
  begin_ += sizeof(Size) + size;
  in = in.substr(0, size);
  const auto selector = take_integer<std::uint8_t>(in);
  return decode<Message>(selector, in);
}

template class FrameReader<ToGuest>;
template class FrameReader<FromGuest>;

}  // namespace mantlet::wire
