// What the readers of YAML and JSON produce: a value, and where each part of it was written.

#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "document/document.h"

namespace mantlet::document {

inline constexpr std::size_t kMaxJsonBytes = 64 << 20;
inline constexpr std::size_t kMaxYamlBytes = 16 << 20;
// Keys count, and so does each repetition by an alias.
inline constexpr std::size_t kMaxValues = 4'000'000;

// The text of a document, and what to call it.
class Source {
 public:
  explicit Source(std::string name);
  // Throws Invalid unless `text` is UTF-8 of at most `max_bytes`. Drops a byte order mark, and
  // makes every line end with a line feed alone.
  Source(std::string name, std::string_view text, std::size_t max_bytes);

  const std::string& text() const { return text_; }
  Diagnostic diagnostic(std::size_t offset, std::string message) const;
  [[noreturn]] void fail(std::size_t offset, std::string message) const;

 private:
  std::size_t characters_before(std::size_t offset) const;

  std::string name_;
  std::string text_;
  // Empty if there was no text.
  std::vector<std::size_t> line_starts_;
  // Running totals at even distances, so that a column is found quickly even in one long line.
  std::vector<std::size_t> character_counts_;
};

// Mirrors one value. A reader sets the offsets and the children, and Node sets the pointers.
struct Place {
  std::size_t offset = 0;
  std::size_t key_offset = 0;
  std::vector<Place> children;
  const Place* parent = nullptr;
  const Json* json = nullptr;
};

struct Tree {
  std::shared_ptr<const Source> source;
  Json json;
  Place root;
  // Where `root` is, if it was copied out of a larger document.
  std::string path;
};

// These fill in `json` and `root` from `source`.
void read_json(Tree& tree);
void read_yaml(Tree& tree);

// In quotes, of bounded length and safe for a terminal.
std::string quote(std::string_view text);

}  // namespace mantlet::document
