#include "sandbox/folder_shelf.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/crypto.h"
#include "base/descriptor.h"
#include "base/text.h"
#include "objects/failure.h"
#include "sandbox/errors.h"
#include "sandbox/snapshot.h"

namespace mantlet::sandbox {
namespace {

namespace fs = std::filesystem;
using base::Descriptor;

constexpr const char* kDoubtSuffix = ".doubt";
constexpr const char* kBinPrefix = "bin-";

std::string mark_of(const fs::path& folder) {
  return folder.native() + kDoubtSuffix;
}

[[noreturn]] void fail(int error = errno) {
  const bool is_full = error == ENOSPC || error == EDQUOT;
  throw Error("The sandbox cannot be saved in the server's state folder: " +
                  std::generic_category().message(error) + ".",
              is_full ? kDiskFull : kUnavailable);
}

std::string name_for(std::string_view chunk) {
  return base::to_hex(base::sha256(chunk));
}

void sync_file(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file || ::fsync(file.get()) < 0) fail();
}

}  // namespace

FolderShelf::FolderShelf(fs::path folder)
    : folder_(std::move(folder)), tag_(base::to_hex(base::random_bytes(8))) {}

void FolderShelf::prepare() const {
  if (::mkdir(folder_.c_str(), 0700) < 0 && errno != EEXIST) fail();
}

std::string FolderShelf::put(std::string_view chunk, Packing /*packing*/) {
  std::string name = name_for(chunk);
  const fs::path path = folder_ / name;
  if (::access(path.c_str(), F_OK) == 0) return name;

  prepare();
  const fs::path draft = folder_ / ("draft-" + tag_);
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) fail();
  try {
    base::write_all(file.get(), chunk, "writing a chunk");
  } catch (const std::system_error& failure) {
    fail(failure.code().value());
  }
  if (::rename(draft.c_str(), path.c_str()) < 0) fail();
  unsynced_.push_back(name);
  return name;
}

void FolderShelf::read(const Blob& blob, const Take& take) const {
  for (const std::string& name : blob) {
    if (!object_of(name).empty()) {
      throw Error(
          "The sandbox is saved in a bucket, and the server's configuration has no `snapshots`.",
          objects::kUnavailable);
    }
    const Descriptor file(::open((folder_ / name).c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && errno != ENOENT) base::throw_errno("reading a snapshot");
    const std::string chunk = file ? base::read_all(file) : "";
    if (name_for(chunk) != name) {
      throw Error("The saved state is damaged: " + (folder_.filename() / name).string() +
                      (file ? " has been changed." : " is missing.") + " Restore it from a backup.",
                  kDamaged);
    }
    take(chunk);
  }
}

bool FolderShelf::lacks(const Blob& blob) const {
  if (blob.empty() || !object_of(blob.front()).empty()) return false;
  return ::access((folder_ / blob.front()).c_str(), F_OK) < 0 && errno == ENOENT;
}

Blob FolderShelf::adopt(const std::string& source_id, const Blob& manifest) {
  const FolderShelf source(folder_.parent_path() / source_id);
  const std::set<std::string> chunks = Snapshot::read(source, manifest).chunks();
  prepare();
  for (const std::string& name : chunks) {
    if (::link((source.folder_ / name).c_str(), (folder_ / name).c_str()) == 0) continue;
    // A file can have only so many links. If it is damaged instead, this says so.
    source.read({name}, [&](std::string_view chunk) { put(chunk, Packing::Alone); });
  }
  sync();
  return manifest;
}

void FolderShelf::sync() {
  for (const std::string& name : unsynced_) {
    sync_file(folder_ / name);
  }
  unsynced_.clear();
  sync_file(folder_);
  sync_file(folder_.parent_path());
}

void FolderShelf::take_over() {
  prepare();
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (entry.path().filename().native().starts_with(kBinPrefix)) fs::remove_all(entry.path());
  }
  if (::mkdir((folder_ / (kBinPrefix + tag_)).c_str(), 0700) < 0) fail();
  has_bin_ = true;
}

// By way of the bin, which the next owner removes: a check of the claim could be out of date.
void FolderShelf::discard(const fs::path& file) const {
  if (!has_bin_) {
    ::unlink(file.c_str());
    return;
  }
  if (file.filename().native().starts_with(kBinPrefix)) return;
  const fs::path binned = folder_ / (kBinPrefix + tag_) / "chunk";
  if (::rename(file.c_str(), binned.c_str()) == 0) ::unlink(binned.c_str());
}

void FolderShelf::keep_only(const std::set<std::string>& chunks) {
  std::erase_if(unsynced_, [&](const std::string& name) { return !chunks.contains(name); });
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, absent)) {
    if (!chunks.contains(entry.path().filename())) discard(entry.path());
  }
}

void FolderShelf::remove() const {
  std::error_code failure;
  fs::remove_all(folder_, failure);
  if (!failure) end_doubt();
}

// A full disk must not prevent a deletion, so a failure is ignored.
void FolderShelf::cast_doubt() const {
  const Descriptor mark(::open(mark_of(folder_).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

void FolderShelf::end_doubt() const {
  ::unlink(mark_of(folder_).c_str());
}

std::vector<std::string> FolderShelf::in_doubt(const fs::path& parent,
                                               std::optional<std::chrono::hours> least_age) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, absent)) {
    const fs::path& path = entry.path();
    // "..doubt" would name the parent itself.
    if (path.extension() != kDoubtSuffix || path.stem().native().starts_with('.')) continue;
    if (least_age &&
        entry.last_write_time(absent) > fs::file_time_type::clock::now() - *least_age) {
      continue;
    }
    names.push_back(path.stem());
  }
  return names;
}

}  // namespace mantlet::sandbox
