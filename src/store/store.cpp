#include "store/store.h"

#include "store/location.h"
#include "store/postgres/postgres_store.h"
#include "store/sqlite/sqlite_store.h"

namespace mantlet::store {

std::shared_ptr<Store> open(const std::string& location) {
  return is_database_url(location) ? postgres::open_store(location) : open_sqlite(location);
}

}  // namespace mantlet::store
