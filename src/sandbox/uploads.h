#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "objects/transfers.h"
#include "objects/vault.h"
#include "sandbox/collection.h"
#include "sandbox/shelf.h"

namespace mantlet::sandbox {

// The objects of one save, on their way to the bucket. Its functions throw Error, after which it is
// of no more use. For one thread at a time.
class Uploads {
 public:
  using Sizes = std::map<std::string, std::size_t, std::less<>>;

  // INVARIANT: a save refers only to its own objects and to `earlier` ones, which the record keeps
  // from being collected. It makes the `leftovers` of one that did not count its own by taking on
  // their time of birth.
  Uploads(std::shared_ptr<objects::Vault> vault, const Collection& collection,
          const std::set<std::string>& earlier, const Blob& leftovers);

  // Gives the chunk's name.
  std::string add(std::string_view chunk, Packing packing);
  // The same contents are then uploaded again.
  void forget(const std::string& chunk);
  Blob added_chunks() const;
  // Waits until the bucket has all its objects.
  Sizes finish();

 private:
  std::string new_object() const;
  void send(const std::string& object, std::string contents);
  void send_pack();

  std::shared_ptr<objects::Vault> vault_;
  std::string installation_;
  std::int64_t born_at_;
  // The chunks' names, by their digests.
  std::unordered_map<std::string, std::string> known_;
  std::string pack_name_;
  std::string pack_;
  Sizes sizes_;
  objects::Transfers<void> transfers_;
};

}  // namespace mantlet::sandbox
