// Where the saved state of one sandbox or snapshot lies, as chunks: in the state folder
// (folder_shelf.h) or in a bucket (bucket_shelf.h). What has not changed is not written again.

#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace mantlet::sandbox {

// The names of some chunks, in order.
using Blob = std::vector<std::string>;

inline constexpr std::size_t kChunkBytes = 4 << 20;

// The object that has a chunk. It is empty for one in a folder.
std::string_view object_of(std::string_view chunk);

// Whether a small chunk may share an object with others. What every save replaces does not.
enum class Packing { Alone, WithOthers };

// For one thread at a time, while others may `read`. Its functions throw Error.
class Shelf {
 public:
  using Take = std::function<void(std::string_view chunk)>;

  // Takes bytes in pieces of any size.
  class Writer {
   public:
    explicit Writer(Shelf& shelf, Packing packing = Packing::Alone)
        : shelf_(shelf), packing_(packing) {}

    void write(std::string_view bytes);
    Blob finish() &&;

   private:
    Shelf& shelf_;
    Packing packing_;
    std::string pending_;
    Blob blob_;
  };

  virtual ~Shelf() = default;

  // Each chunk is checked before `take` sees it.
  virtual void read(const Blob& blob, const Take& take) const = 0;

  // Whether it is plain that they were written somewhere else.
  virtual bool lacks(const Blob& /*blob*/) const { return false; }

  // Gives this shelf, which is new, the state that the record `source_id` has under `manifest`.
  // Returns its own manifest.
  virtual Blob adopt(const std::string& source_id, const Blob& manifest) = 0;

  // Begins a save, which may refer to the chunks of the snapshot that the record has.
  virtual void build_on(const std::set<std::string>& /*chunks*/) {}
  // Writes anew, and renames, those chunks of a snapshot that should not stay where they are.
  virtual void rehouse(const std::vector<Blob*>& /*blobs*/) {}
  // After this, what has been added survives a loss of power.
  virtual void sync() = 0;
  // Ends a save that will not count. The next one may use what it has added.
  virtual void set_aside() {}

  // The rest is for a shelf that clears up after itself.
  // For a replica that has claimed the record, and checks that claim again before it saves. From
  // then on, `keep_only` of an earlier owner deletes nothing.
  virtual void take_over() {}
  virtual void keep_only(const std::set<std::string>& /*chunks*/) {}
  virtual void remove() const {}
  // Leaves a mark while the store is to gain or lose this shelf's record, so that after a crash the
  // next owner knows to look. `remove` ends the doubt too.
  virtual void cast_doubt() const {}
  virtual void end_doubt() const {}

 private:
  virtual std::string put(std::string_view chunk, Packing packing) = 0;
};

}  // namespace mantlet::sandbox
