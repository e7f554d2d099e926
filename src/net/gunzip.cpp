#include "net/gunzip.h"

#include <array>
#include <new>

#include "net/setback.h"

namespace mantlet::net {

Gunzip::Gunzip() {
  constexpr int kGzipOrZlib = 32;
  if (::inflateInit2(&stream_, kGzipOrZlib + MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

Gunzip::~Gunzip() {
  ::inflateEnd(&stream_);
}

void Gunzip::feed(std::string_view bytes, const std::function<void(std::string_view)>& on_piece) {
  stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream_.avail_in = static_cast<uInt>(bytes.size());
  std::array<char, 32 * 1024> piece;
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream_.avail_out = piece.size();
    const int result = ::inflate(&stream_, Z_SYNC_FLUSH);
    if (result == Z_BUF_ERROR) return;
    if (result != Z_OK && result != Z_STREAM_END) {
      throw Setback(Failure::Cause::Broken, "its reply is not the gzip that it claims to be");
    }
    on_piece({piece.data(), piece.size() - stream_.avail_out});
    is_complete_ = result == Z_STREAM_END;
    // Another member may follow.
    if (is_complete_) ::inflateReset(&stream_);
  } while (stream_.avail_in > 0 || stream_.avail_out == 0);
}

}  // namespace mantlet::net
