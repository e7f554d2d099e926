#include "sandbox/shelf.h"

namespace mantlet::sandbox {

std::string_view object_of(std::string_view chunk) {
  return chunk.contains(':') ? chunk.substr(0, chunk.find(':')) : "";
}

void Shelf::Writer::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, kChunkBytes - pending_.size());
    pending_ += piece;
    bytes.remove_prefix(piece.size());
    if (pending_.size() < kChunkBytes) return;
    blob_.push_back(shelf_.put(pending_, packing_));
    pending_.clear();
  }
}

Blob Shelf::Writer::finish() && {
  if (!pending_.empty()) blob_.push_back(shelf_.put(pending_, packing_));
  return std::move(blob_);
}

}  // namespace mantlet::sandbox
