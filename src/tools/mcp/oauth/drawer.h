// Where sealed sign-ins lie: a folder, or a store that replicas share.

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "store/store.h"

namespace mantlet::tools::oauth {

// Safe to share between threads. Its functions throw Error.
class Drawer {
 public:
  // The right to change one entry, among all threads and processes. It must not outlive its drawer.
  class Hold {
   public:
    virtual ~Hold() = default;

    // The entry is replaced whole, and durably.
    virtual void write(const std::string& bytes) const = 0;
    virtual void erase() const = 0;
  };

  virtual ~Drawer() = default;

  // False if nothing has ever been put in it.
  virtual bool exists() const = 0;
  virtual std::optional<std::string> read(const std::string& name) const = 0;
  // Null while another has it.
  virtual std::unique_ptr<Hold> try_hold(const std::string& name) const = 0;
  // For messages.
  virtual std::string describe(const std::string& name) const = 0;
};

std::shared_ptr<const Drawer> folder_drawer(std::string folder);
// It connects when it is first used.
std::shared_ptr<const Drawer> database_drawer(std::string url);

// Puts a folder's entries where a database's drawer looks for them, and returns how many there are.
// Throws Error or store::Unavailable.
std::size_t copy_entries(const std::string& folder, store::Store& store);

}  // namespace mantlet::tools::oauth
