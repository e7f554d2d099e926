#include "sandbox/transcript.h"

#include <bit>
#include <format>

#include "base/text.h"

namespace mantlet::sandbox {
namespace {

// How much is left without a character whose last bytes are still to come.
std::size_t size_of_whole_characters(std::string_view text) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, text.size()); ++back) {
    const auto byte = static_cast<unsigned char>(text[text.size() - back]);
    const auto announced = static_cast<std::size_t>(std::countl_one(byte));
    if (announced != 1) return announced > back ? text.size() - back : text.size();
  }
  return text.size();
}

}  // namespace

void Transcript::append(std::string_view bytes) {
  total_ += bytes.size();
  const std::string_view for_head = bytes.substr(0, kKeptAtEachEnd - head_.size());
  head_ += for_head;
  const std::size_t whole = size_of_whole_characters(head_);
  if (whole > told_) tell(std::string_view(head_).substr(told_, whole - told_));
  told_ = std::max(told_, whole);

  tail_ += bytes.substr(for_head.size());
  // Cutting only now and then keeps the cost linear.
  if (tail_.size() > 2 * kKeptAtEachEnd) tail_.erase(0, tail_.size() - kKeptAtEachEnd);
}

std::uint64_t Transcript::omitted_bytes() const {
  return total_ - std::min<std::uint64_t>(total_, 2 * kKeptAtEachEnd);
}

std::string Transcript::finish() {
  if (omitted_bytes() > 0) {
    const std::string mark = std::format("\n[... {} bytes omitted ...]\n", omitted_bytes());
    tail_.replace(0, tail_.size() - kKeptAtEachEnd, mark);
  }
  head_ += tail_;
  if (head_.size() > told_) tell(std::string_view(head_).substr(told_));
  return base::to_bounded_utf8(head_, SIZE_MAX);
}

void Transcript::tell(std::string_view bytes) const {
  if (listener_) listener_(base::to_bounded_utf8(bytes, SIZE_MAX));
}

}  // namespace mantlet::sandbox
