// Chunks in the objects of a bucket. Small files are packed, so that thousands cost one request,
// and a fork refers to its source's objects. It never deletes one: the collector does.

#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>

#include "objects/vault.h"
#include "sandbox/shelf.h"
#include "sandbox/uploads.h"
#include "store/store.h"

namespace mantlet::sandbox {

// Its functions throw store::Unavailable too, and are not for use within a transaction.
class BucketShelf final : public Shelf {
 public:
  // `folder` is the one that a FolderShelf would have. What was saved there before there was a
  // bucket is read from it, and moves with the next save.
  BucketShelf(std::shared_ptr<objects::Vault> vault, std::shared_ptr<store::Store> store,
              std::filesystem::path folder)
      : vault_(std::move(vault)), store_(std::move(store)), folder_(std::move(folder)) {}

  void read(const Blob& blob, const Take& take) const override;
  Blob adopt(const std::string& source_id, const Blob& manifest) override;
  void build_on(const std::set<std::string>& chunks) override;
  void rehouse(const std::vector<Blob*>& blobs) override;
  void sync() override;
  void set_aside() override;
  void keep_only(const std::set<std::string>& chunks) override;

 private:
  std::string put(std::string_view chunk, Packing packing) override;
  Uploads& uploads();

  void read_folder(const Blob& blob, const Take& take) const;
  void read_objects(const Blob& blob, const Take& take) const;
  [[noreturn]] void refuse(std::string_view object, std::string_view problem) const;
  bool is_needed(std::string_view object) const;
  Blob misplaced_among(const std::vector<Blob*>& blobs) const;

  const std::shared_ptr<objects::Vault> vault_;
  const std::shared_ptr<store::Store> store_;
  const std::filesystem::path folder_;
  // Of the save in progress.
  std::optional<Uploads> uploads_;
  // The chunks that were set aside for the next.
  Blob leftovers_;

  mutable std::mutex mutex_;
  // Of the objects that it has read or written, before compression.
  mutable Uploads::Sizes sizes_;
};

}  // namespace mantlet::sandbox
