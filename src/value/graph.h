// Values cross every boundary in the encoding run-js-v1: a JSON array of slots, root first, in
// which containers hold the numbers of other slots. docs/formats.md describes it.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace mantlet::value {

// The number of a slot, or one of the constants below.
using Ref = std::int32_t;

inline constexpr Ref kUndefined = -1;
inline constexpr Ref kHole = -2;
inline constexpr Ref kNaN = -3;
inline constexpr Ref kInfinity = -4;
inline constexpr Ref kNegativeInfinity = -5;
inline constexpr Ref kNegativeZero = -6;
inline constexpr Ref kSparseMarker = -7;

// Throws std::invalid_argument if a container that lies inside `depth` others may hold nothing.
void check_depth(int depth);

enum class Kind : std::uint8_t {
  Null,
  Boolean,
  Number,
  String,
  Array,
  SparseArray,
  Object,
  // The rest are written as arrays that start with a tag.
  BareObject,  // It has no prototype.
  BigInt,
  Date,
  RegExp,
  Map,
  Set,
  Boxed,
  ArrayBuffer,
  View,
  Error,
  OwnProtoObject,  // It has a key named __proto__.
};

// A stretch of the encoded text.
struct Extent {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

// One item of a container.
struct Link {
  Ref target;
  // An object's key, still escaped. In a sparse array, `key.offset` is the item's index.
  Extent key;
};

struct Slot {
  Kind kind;
  Extent text;
  std::uint32_t first_link = 0;
  std::uint32_t link_count = 0;
  // Of a sparse array.
  std::uint32_t length = 0;
};

// An index over an encoded value, which must outlive it. Building one proves that the text is well
// formed, that each reference leads to a slot of the right kind, and that the nesting is bounded.
// Otherwise it throws std::invalid_argument. The cost is linear in the text.
class Graph {
 public:
  explicit Graph(std::string_view encoded);

  Ref root() const { return root_; }
  std::size_t size() const { return slots_.size(); }
  const Slot& operator[](Ref ref) const { return slots_[static_cast<std::size_t>(ref)]; }
  bool is(Ref ref, Kind kind) const { return ref >= 0 && (*this)[ref].kind == kind; }

  std::span<const Link> links(const Slot& slot) const {
    return std::span(links_).subspan(slot.first_link, slot.link_count);
  }

  std::string_view text(Extent extent) const { return encoded_.substr(extent.offset, extent.size); }

  // What stands between the quotes of a String, or after the tag of a BigInt, Date or ArrayBuffer.
  std::string_view raw_string(const Slot& slot) const;

  // The tag of a slot that has one.
  std::string_view tag(const Slot& slot) const;

 private:
  friend class GraphReader;

  void check_shape(const Slot& slot) const;
  void check_nesting(Ref ref, int depth, std::vector<bool>& visited) const;

  std::string_view encoded_;
  Ref root_ = 0;
  std::vector<Slot> slots_;
  std::vector<Link> links_;
};

}  // namespace mantlet::value
