#pragma once

#include <zlib.h>

#include <functional>
#include <string_view>

namespace mantlet::net {

// Decompresses gzip a piece at a time, so that the caller can stop a bomb. Unlike cpp-httplib's, it
// holds nothing back, which events need, and knows whether it has seen the end. Throws Setback.
class Gunzip {
 public:
  Gunzip();
  Gunzip(const Gunzip&) = delete;
  ~Gunzip();

  void feed(std::string_view bytes, const std::function<void(std::string_view)>& on_piece);
  bool is_complete() const { return is_complete_; }

 private:
  z_stream stream_{};
  bool is_complete_ = true;
};

}  // namespace mantlet::net
