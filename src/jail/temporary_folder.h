#pragma once

#include <string>

namespace mantlet::jail {

// A new folder that only its user can enter. Dropping it removes it, whatever was done inside.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  // A real path.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace mantlet::jail
