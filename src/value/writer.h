#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "value/graph.h"

namespace mantlet::value {

// Writes a value in run-js-v1. Slots are numbered in the order in which they are first met, so a
// container is reserved, then its items are written, and then it is filled. Equal primitives share
// a slot. Equal values therefore get equal bytes, which is what replay compares.
class Writer {
 public:
  struct Member {
    std::string_view key;
    Ref value;
  };

  struct Item {
    std::uint32_t index;
    Ref value;
  };

  Ref null() { return primitive("null"); }
  Ref boolean(bool value) { return primitive(value ? "true" : "false"); }
  Ref number(double value);
  Ref string(std::string_view value);
  Ref big_integer(std::string_view digits);

  Ref reserve();
  // `items` are in order. The indices below `length` that they lack are holes.
  void fill_array(Ref slot, std::uint32_t length, std::span<const Item> items);
  void fill_object(Ref slot, std::span<const Member> members);
  void fill_bare_object(Ref slot, std::span<const Member> members);
  // `literals` is JSON to put after the items, such as `"a+","g"`.
  void fill_tagged(Ref slot, std::string_view tag, std::span<const Ref> items,
                   std::string_view literals = {});

  std::string finish(Ref root) const;

 private:
  struct Span {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  struct Bucket {
    std::uint32_t hash = 0;
    Ref slot = kHole;
  };

  Ref primitive(std::string_view json);
  Ref share_or_add(std::size_t start);
  void grow_index();
  void append_integer(std::int64_t integer);
  void close(Ref slot, std::size_t start, char bracket);
  std::string_view text_of(Ref slot) const;

  // The text of every slot, in the order of their completion.
  std::string text_;
  std::vector<Span> slots_;
  // An open-addressed index of the primitives. It allocates nothing per entry.
  std::vector<Bucket> index_;
  std::size_t primitives_ = 0;
};

}  // namespace mantlet::value
