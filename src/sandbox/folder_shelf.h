// A folder of chunks, each named by its SHA-256. A fork is a set of hard links.

#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <optional>

#include "sandbox/shelf.h"

namespace mantlet::sandbox {

class FolderShelf final : public Shelf {
 public:
  // It is named after its record, and lies beside those of the others.
  explicit FolderShelf(std::filesystem::path folder);

  void read(const Blob& blob, const Take& take) const override;
  bool lacks(const Blob& blob) const override;
  Blob adopt(const std::string& source_id, const Blob& manifest) override;
  void sync() override;
  void take_over() override;
  void keep_only(const std::set<std::string>& chunks) override;
  void remove() const override;
  void cast_doubt() const override;
  void end_doubt() const override;

  // The names of the shelves in `parent` on which doubt has been cast.
  static std::vector<std::string> in_doubt(const std::filesystem::path& parent,
                                           std::optional<std::chrono::hours> least_age = {});

 private:
  std::string put(std::string_view chunk, Packing packing) override;
  void prepare() const;
  void discard(const std::filesystem::path& file) const;

  std::filesystem::path folder_;
  // Replicas may share the folder, so this is in the names of its draft and its bin.
  std::string tag_;
  std::atomic<bool> has_bin_ = false;
  std::vector<std::string> unsynced_;
};

}  // namespace mantlet::sandbox
