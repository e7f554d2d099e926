mantlet_module(store
  SOURCES
    connection.cpp damage.cpp holds.cpp listing.cpp schema.cpp store.cpp tables.cpp vacancy.cpp
    write_queue.cpp
  USES base crypto)
target_link_libraries(mantlet_store PRIVATE sqlite3)

mantlet_test(store
  SOURCES connection_test.cpp schema_test.cpp sharing_test.cpp store_test.cpp
  LIBRARIES mantlet_store mantlet_test_scratch)
