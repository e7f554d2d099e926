mantlet_module(store
  SOURCES connection.cpp listing.cpp schema.cpp store.cpp tables.cpp
  USES base crypto)
target_link_libraries(mantlet_store PRIVATE sqlite3)
