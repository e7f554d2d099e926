#pragma once

#include <string>
#include <string_view>

#include "value/json_text.h"

namespace mantlet::output {

// The value of a string as JsonScanner returns it. Only one that has escapes is copied.
class JsonString {
 public:
  explicit JsonString(std::string_view raw) : text_(raw) {
    if (raw.contains('\\')) text_ = unescaped_ = value::unescape(raw);
  }
  JsonString(const JsonString&) = delete;

  std::string_view text() const { return text_; }

 private:
  std::string unescaped_;
  std::string_view text_;
};

}  // namespace mantlet::output
