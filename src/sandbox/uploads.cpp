#include "sandbox/uploads.h"

#include <algorithm>
#include <ranges>

#include "base/crypto.h"
#include "base/text.h"
#include "sandbox/object_names.h"

namespace mantlet::sandbox {
namespace {

constexpr std::size_t kMaxPackedBytes = 256 << 10;

}  // namespace

// A clock that is behind must not have the save born before the horizon, or before what it builds
// on.
Uploads::Uploads(std::shared_ptr<objects::Vault> vault, const Collection& collection,
                 const std::set<std::string>& earlier, const Blob& leftovers)
    : vault_(std::move(vault)),
      installation_(collection.installation),
      born_at_(collection.horizon) {
  for (const std::string& chunk : earlier) {
    if (object_of(chunk).empty()) continue;
    born_at_ = std::max(born_at_, ChunkName::parse_object(chunk).born_at);
    known_.emplace(ChunkName::parse(chunk).digest, chunk);
  }
  const std::optional<std::int64_t> left_at = birth_of(leftovers);
  if (!left_at || *left_at < born_at_) {
    born_at_ = std::max(born_at_, base::wall_time_ms());
    return;
  }
  born_at_ = *left_at;
  for (const std::string& chunk : leftovers) {
    known_.emplace(ChunkName::parse(chunk).digest, chunk);
  }
}

std::string Uploads::add(std::string_view chunk, Packing packing) {
  ChunkName name{.size = chunk.size(), .digest = base::to_hex(base::sha256(chunk))};
  if (const auto known = known_.find(name.digest); known != known_.end()) return known->second;

  if (packing == Packing::Alone || chunk.size() > kMaxPackedBytes) {
    name.object = new_object();
    send(name.object, std::string(chunk));
  } else {
    if (pack_.size() + chunk.size() > kChunkBytes) send_pack();
    if (pack_.empty()) pack_name_ = new_object();
    name.object = pack_name_;
    name.offset = pack_.size();
    pack_ += chunk;
  }
  return known_[name.digest] = name.text();
}

void Uploads::forget(const std::string& chunk) {
  if (!object_of(chunk).empty()) known_.erase(ChunkName::parse(chunk).digest);
}

Blob Uploads::added_chunks() const {
  Blob added;
  for (const std::string& chunk : std::views::values(known_)) {
    if (sizes_.contains(object_of(chunk))) added.push_back(chunk);
  }
  return added;
}

Uploads::Sizes Uploads::finish() {
  if (!pack_.empty()) send_pack();
  transfers_.finish();
  return std::move(sizes_);
}

std::string Uploads::new_object() const {
  return ObjectName::make(installation_, born_at_, vault_->seal.key_id());
}

void Uploads::send(const std::string& object, std::string contents) {
  sizes_[object] = contents.size();
  transfers_.start([vault = vault_, object, contents = std::move(contents)](
                       const std::stop_token& stop) { vault->put(object, contents, stop); });
}

void Uploads::send_pack() {
  send(pack_name_, std::exchange(pack_, {}));
}

}  // namespace mantlet::sandbox
