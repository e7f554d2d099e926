// A folder of chunks, each named by its SHA-256. A fork is a set of hard links.

#pragma once

#include <filesystem>

#include "sandbox/shelf.h"

namespace mantlet::sandbox {

class FolderShelf final : public Shelf {
 public:
  // It is named after its record, and lies beside those of the others.
  explicit FolderShelf(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void read(const Blob& blob, const Take& take) const override;
  Blob adopt(const std::string& source_id, const Blob& manifest) override;
  void sync() override;
  void keep_only(const std::set<std::string>& chunks) override;
  void remove() const override;
  void cast_doubt() const override;
  void end_doubt() const override;

  // The names of the shelves in `parent` on which doubt has been cast.
  static std::vector<std::string> in_doubt(const std::filesystem::path& parent);

 private:
  std::string put(std::string_view chunk, Packing packing) override;
  void prepare() const;

  std::filesystem::path folder_;
  std::vector<std::string> unsynced_;
};

}  // namespace mantlet::sandbox
