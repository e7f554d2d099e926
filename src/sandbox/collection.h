// What saves and the collector agree on, through one cell of the store. Before it looks for what
// records refer to, the collector raises the horizon. From then on no record can be given a new
// manifest that was born before it. So an object from before the horizon that no record refers to
// will never be needed again, whoever stalls and whatever the clocks say.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sandbox/record.h"
#include "store/store.h"

namespace mantlet::sandbox {

// Its functions throw store::Unavailable.
struct Collection {
  // Absent until something is saved in a bucket.
  static std::optional<Collection> find(store::Reader& reader);
  // If there is none, it begins one, with a random id: two copies of a store must not share one.
  static Collection open(store::Store& store);

  void write(store::Transaction& transaction) const;

  // The objects of this store lie beneath it, so that another's collector leaves them alone.
  std::string installation;
  std::int64_t horizon = 0;
  // When a collector was last at work.
  std::int64_t active_at = 0;
};

// The latest birth of its objects, or nothing if it is in no bucket.
std::optional<std::int64_t> birth_of(const Blob& manifest);

// What the store has for the sandbox or snapshot `id`. It is empty if there is none.
Blob stored_manifest(store::Reader& reader, const std::string& id);

// To be called in the transaction that is to give `record` its manifest. Throws Error if the
// collector may have taken any of that snapshot's objects.
void vouch_for(store::Reader& reader, const Record& record);

}  // namespace mantlet::sandbox
