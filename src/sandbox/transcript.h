#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace mantlet::sandbox {

// What an execution writes to one stream. Of a flood it keeps the head and the tail.
class Transcript {
 public:
  static constexpr std::size_t kKeptAtEachEnd = 512 << 10;

  // Hears the head as it comes, and the rest at the end. Each piece is valid UTF-8.
  using Listener = std::function<void(const std::string&)>;

  explicit Transcript(Listener listener = nullptr) : listener_(std::move(listener)) {}

  void append(std::string_view bytes);

  std::uint64_t omitted_bytes() const;
  // Valid UTF-8, with a line that marks what is omitted.
  std::string finish();

 private:
  void tell(std::string_view bytes) const;

  Listener listener_;
  std::string head_;
  std::size_t told_ = 0;
  std::string tail_;
  std::uint64_t total_ = 0;
};

}  // namespace mantlet::sandbox
