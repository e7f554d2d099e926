#include "jail/temporary_folder.h"

#include <cstdlib>
#include <filesystem>

#include "base/remedies.h"

namespace mantlet::jail {
namespace {

namespace fs = std::filesystem;

// A folder without permissions cannot be emptied.
void unlock_folders(const fs::path& top) {
  std::error_code ignored;
  fs::permissions(top, fs::perms::owner_all, ignored);
  fs::recursive_directory_iterator entry(top, ignored);
  for (; entry != fs::recursive_directory_iterator(); entry.increment(ignored)) {
    if (!fs::is_directory(entry->symlink_status(ignored))) continue;
    fs::permissions(*entry, fs::perms::owner_all, ignored);
  }
}

}  // namespace

TemporaryFolder::TemporaryFolder(const std::string& parent)
    : path_(fs::weakly_canonical(parent) / "mantlet-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr)
    base::throw_lacking(base::Need::TemporaryFolder, "making a folder in " + parent);
}

TemporaryFolder::~TemporaryFolder() {
  unlock_folders(path_);
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace mantlet::jail
