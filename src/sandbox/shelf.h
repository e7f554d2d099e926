// Where the saved state of one sandbox or snapshot lies: a folder of chunks, each named by its
// SHA-256. So what has not changed is not written again, and a fork is a set of hard links.

#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace mantlet::sandbox {

// The names of some chunks, in order.
using Blob = std::vector<std::string>;

// For one thread at a time. Its functions throw Error.
class Shelf {
 public:
  // Takes bytes in pieces of any size.
  class Writer {
   public:
    explicit Writer(Shelf& shelf) : shelf_(shelf) {}

    void write(std::string_view bytes);
    Blob finish() &&;

   private:
    Shelf& shelf_;
    std::string pending_;
    Blob blob_;
  };

  explicit Shelf(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Each chunk is checked before `take` sees it.
  void read(const Blob& blob, const std::function<void(std::string_view)>& take) const;

  void share(const std::set<std::string>& chunks, Shelf& other) const;

  // After this, what has been added survives a loss of power.
  void sync();
  void keep_only(const std::set<std::string>& chunks);
  void remove() const;

  // Leaves a mark while the store is to gain or lose this shelf's record, so that after a crash the
  // next owner knows to look. `remove` ends the doubt too.
  void cast_doubt() const;
  void end_doubt() const;
  // The names of those shelves in `parent`.
  static std::vector<std::string> in_doubt(const std::filesystem::path& parent);

 private:
  std::string put(std::string_view chunk);
  void prepare() const;

  std::filesystem::path folder_;
  std::vector<std::string> unsynced_;
};

}  // namespace mantlet::sandbox
