#include "sandbox/bucket_shelf.h"

#include <algorithm>
#include <format>

#include "base/crypto.h"
#include "base/text.h"
#include "sandbox/errors.h"
#include "sandbox/folder_shelf.h"
#include "sandbox/object_names.h"
#include "sandbox/snapshot.h"

namespace mantlet::sandbox {
namespace {

constexpr const char* kKeyMissing = "snapshots.key_missing";

// A few files that stay must not keep a large pack of replaced ones for ever.
bool is_mostly_waste(std::size_t size, std::size_t used) {
  constexpr std::size_t kTolerableBytes = 64 << 10;
  return size > 4 * used + kTolerableBytes;
}

void require_key(const objects::Seal& seal, const std::string& chunk) {
  const std::string id = ChunkName::parse_object(chunk).key_id;
  if (seal.has_key(id)) return;
  throw Error("The saved state is sealed under a key that the server no longer has (" + id +
                  "). Put that key back among the previous ones.",
              kKeyMissing);
}

// Fetches, in order and a few ahead, an object for each run of chunks that lie in the same one.
class Downloads {
 public:
  Downloads(objects::Vault& vault, const Blob& blob) : vault_(vault) {
    for (const std::string& chunk : blob) {
      if (!objects_.empty() && objects_.back() == object_of(chunk)) continue;
      require_key(vault.seal, chunk);
      objects_.emplace_back(object_of(chunk));
    }
  }

  std::string next() {
    for (; started_ < objects_.size(); ++started_) {
      auto fetch = [this, index = started_](const std::stop_token& stop) {
        return vault_.get(objects_[index], stop);
      };
      if (!transfers_.try_to_start(fetch)) break;
    }
    return transfers_.take();
  }

 private:
  objects::Vault& vault_;
  std::vector<std::string> objects_;
  std::size_t started_ = 0;
  objects::Transfers<std::string> transfers_;
};

}  // namespace

void BucketShelf::read(const Blob& blob, const Take& take) const {
  // A snapshot lies wholly in the one or in the other.
  if (birth_of(blob)) return read_objects(blob, take);
  if (!blob.empty()) read_folder(blob, take);
}

void BucketShelf::read_folder(const Blob& blob, const Take& take) const {
  std::error_code ignored;
  if (!std::filesystem::exists(folder_, ignored)) {
    throw Error(
        "The sandbox was saved in a state folder before `snapshots` was set, and this server's "
        "does not have it. Run `mantlet store move-snapshots` with the one that does.",
        objects::kUnavailable);
  }
  FolderShelf(folder_).read(blob, take);
}

void BucketShelf::read_objects(const Blob& blob, const Take& take) const {
  Downloads downloads(*vault_, blob);
  std::string object;
  std::string contents;
  for (const std::string& text : blob) {
    const ChunkName name = ChunkName::parse(text);
    if (std::exchange(object, name.object) != name.object) {
      try {
        contents = downloads.next();
      } catch (const objects::Unreadable& problem) {
        refuse(object, problem.what());
      }
      const std::lock_guard lock(mutex_);
      sizes_[object] = contents.size();
    }
    const std::string_view chunk =
        std::string_view(contents).substr(std::min(name.offset, contents.size()), name.size);
    if (base::to_hex(base::sha256(chunk)) != name.digest) refuse(object, "lacks one of its chunks");
    take(chunk);
  }
}

void BucketShelf::refuse(std::string_view object, std::string_view problem) const {
  if (!is_needed(object)) {
    throw Error("The saved state was replaced or deleted while it was being read. Try again.",
                objects::kUnavailable);
  }
  throw Error(std::format("The saved state cannot be read from {}: the object {} {}. Check that "
                          "every server has, and had, the same `snapshots`. If so, the state is "
                          "damaged: restore it from a backup.",
                          vault_->bucket.name(), object, problem),
              kDamaged);
}

// One that the record has given up may rightly have been collected.
bool BucketShelf::is_needed(std::string_view object) const {
  Blob manifest;
  store_->read(
      [&](store::Reader& reader) { manifest = stored_manifest(reader, folder_.filename()); });
  return std::ranges::contains(manifest, object, object_of) ||
         std::ranges::contains(Snapshot::read(*this, manifest).chunks(), object, object_of);
}

Blob BucketShelf::adopt(const std::string& source_id, const Blob& manifest) {
  BucketShelf source(vault_, store_, folder_.parent_path() / source_id);
  // Even if it is only to be referred to, so that nobody is given a snapshot that cannot be read.
  Snapshot snapshot = Snapshot::read(source, manifest);
  if (manifest.empty() || birth_of(manifest)) return manifest;
  snapshot.write(source);
  source.sync();
  return snapshot.manifest;
}

void BucketShelf::build_on(const std::set<std::string>& chunks) {
  uploads_.emplace(vault_, Collection::open(*store_), chunks, std::exchange(leftovers_, {}));
}

Uploads& BucketShelf::uploads() {
  if (!uploads_) build_on({});
  return uploads_.value();
}

std::string BucketShelf::put(std::string_view chunk, Packing packing) {
  return uploads().add(chunk, packing);
}

// In the order of their objects.
Blob BucketShelf::misplaced_among(const std::vector<Blob*>& blobs) const {
  std::map<std::string_view, std::set<std::string_view>> by_object;
  for (const Blob* blob : blobs) {
    for (const std::string& chunk : *blob) {
      by_object[object_of(chunk)].insert(chunk);
    }
  }
  const auto is_misplaced = [&](std::string_view object, const std::set<std::string_view>& chunks) {
    if (object.empty()) return true;
    if (ChunkName::parse_object(*chunks.begin()).key_id != vault_->seal.key_id()) return true;
    std::size_t used = 0;
    for (const std::string_view chunk : chunks) {
      used += ChunkName::parse(chunk).size;
    }
    const std::lock_guard lock(mutex_);
    const auto size = sizes_.find(object);
    return size != sizes_.end() && is_mostly_waste(size->second, used);
  };
  Blob misplaced;
  for (const auto& [object, chunks] : by_object) {
    if (is_misplaced(object, chunks))
      misplaced.insert(misplaced.end(), chunks.begin(), chunks.end());
  }
  return misplaced;
}

void BucketShelf::rehouse(const std::vector<Blob*>& blobs) {
  const Blob misplaced = misplaced_among(blobs);
  for (const std::string& chunk : misplaced) {
    uploads().forget(chunk);
  }
  std::map<std::string, std::string> new_names;
  read(misplaced, [&, next = misplaced.begin()](std::string_view chunk) mutable {
    new_names[*next++] = put(chunk, Packing::WithOthers);
  });
  for (Blob* blob : blobs) {
    for (std::string& chunk : *blob) {
      if (const auto moved = new_names.find(chunk); moved != new_names.end()) chunk = moved->second;
    }
  }
}

void BucketShelf::sync() {
  Uploads::Sizes sizes = uploads().finish();
  uploads_.reset();
  const std::lock_guard lock(mutex_);
  sizes_.merge(sizes);
}

void BucketShelf::set_aside() {
  Blob added = uploads().added_chunks();
  sync();
  leftovers_ = std::move(added);
}

// It frees only memory, and abandons a save that has failed.
void BucketShelf::keep_only(const std::set<std::string>& chunks) {
  uploads_.reset();
  const std::lock_guard lock(mutex_);
  std::erase_if(sizes_, [&](const auto& entry) {
    const auto first = chunks.lower_bound(entry.first);
    return first == chunks.end() || object_of(*first) != entry.first;
  });
}

}  // namespace mantlet::sandbox
