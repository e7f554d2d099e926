// What the objects of a bucket, and the chunks in them, are called. docs/formats.md describes it.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mantlet::sandbox {

// What the names of an installation's objects begin with.
std::string objects_of(std::string_view installation);

// INVARIANT: a name is random, and is never used again. So a deletion, however late it arrives,
// cannot hit an object that is needed anew.
struct ObjectName {
  static std::string make(std::string_view installation, std::int64_t born_at,
                          std::string_view key_id);
  // Absent for a name that `make` does not give.
  static std::optional<ObjectName> parse(std::string_view name);

  // When its save began.
  std::int64_t born_at = 0;
  std::string key_id;
};

struct ChunkName {
  // These throw Error for one that is in no object.
  static ChunkName parse(std::string_view name);
  static ObjectName parse_object(std::string_view name);

  std::string text() const;

  std::string object;
  std::size_t offset = 0;
  std::size_t size = 0;
  // Its SHA-256, which only sealed manifests and the store hold.
  std::string digest;
};

}  // namespace mantlet::sandbox
