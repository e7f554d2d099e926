#include "sandbox/object_names.h"

#include <charconv>
#include <format>
#include <ranges>
#include <vector>

#include "base/crypto.h"
#include "base/text.h"
#include "sandbox/errors.h"
#include "sandbox/shelf.h"

namespace mantlet::sandbox {
namespace {

constexpr std::string_view kObjects = "/objects/";
constexpr std::size_t kRandomBytes = 16;
constexpr std::size_t kKeyIdDigits = 8;

std::vector<std::string> split(std::string_view text, char separator) {
  return std::ranges::to<std::vector<std::string>>(std::views::split(text, separator));
}

bool is_hex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

template <typename Number>
bool read_number(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

[[noreturn]] void refuse_chunk() {
  throw Error("The saved state cannot be read: a chunk has a name that this Mantlet does not know.",
              kDamaged);
}

}  // namespace

std::string objects_of(std::string_view installation) {
  return std::format("{}{}", installation, kObjects);
}

std::string ObjectName::make(std::string_view installation, std::int64_t born_at,
                             std::string_view key_id) {
  return std::format("{}{}-{}-{}", objects_of(installation),
                     base::to_hex(base::random_bytes(kRandomBytes)), born_at, key_id);
}

std::optional<ObjectName> ObjectName::parse(std::string_view name) {
  const std::size_t start = name.find(kObjects);
  if (start == std::string_view::npos) return std::nullopt;
  const std::vector<std::string> parts = split(name.substr(start + kObjects.size()), '-');
  ObjectName parsed;
  if (parts.size() != 3 || !is_hex(parts[0], 2 * kRandomBytes) ||
      !read_number(parts[1], parsed.born_at) || !is_hex(parts[2], kKeyIdDigits)) {
    return std::nullopt;
  }
  parsed.key_id = parts[2];
  return parsed;
}

ChunkName ChunkName::parse(std::string_view name) {
  const std::vector<std::string> parts = split(name, ':');
  if (parts.size() != 4) refuse_chunk();
  ChunkName parsed{.object = parts[0], .digest = parts[3]};
  if (!read_number(parts[1], parsed.offset) || !read_number(parts[2], parsed.size)) refuse_chunk();
  return parsed;
}

ObjectName ChunkName::parse_object(std::string_view name) {
  std::optional<ObjectName> object = ObjectName::parse(object_of(name));
  if (!object) refuse_chunk();
  return std::move(*object);
}

std::string ChunkName::text() const {
  return std::format("{}:{}:{}:{}", object, offset, size, digest);
}

}  // namespace mantlet::sandbox
