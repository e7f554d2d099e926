// What is saved of a sandbox: its variables, as the interpreter wrote them, and its files.
// docs/formats.md describes the manifest.

#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "sandbox/folder.h"
#include "sandbox/shelf.h"

namespace mantlet::sandbox {

struct SavedEntry {
  Entry entry;
  Blob contents;
};

struct Snapshot {
  // These two throw Error. The empty blob is a sandbox in which nothing has happened.
  static Snapshot read(const Shelf& shelf, const Blob& manifest);
  void write(Shelf& shelf);

  std::set<std::string> chunks() const;

  // Takes the files of `listing`, as far as they fit in `max_bytes`, and reads those that differ
  // from the ones it has. Returns false if one has changed since it was listed.
  bool take_files(const Folder& folder, const Listing& listing, std::uint64_t max_bytes,
                  Shelf& shelf);
  bool has_files_of(const Listing& listing) const;
  // Into an empty folder.
  void restore_files(const Folder& folder, const Shelf& shelf);

  // Where it was last read from or written to.
  Blob manifest;
  // Of the sandbox's record, when this was taken.
  std::int64_t revision = 0;
  std::int64_t executions = 0;

  Blob variables;
  // The execution that left them so. It is an earlier one if they could not be saved since.
  std::int64_t variables_after = 0;
  std::vector<std::string> lost_variables;

  std::map<std::string, SavedEntry> files;
  std::vector<std::string> lost_files;
};

}  // namespace mantlet::sandbox
