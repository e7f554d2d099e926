mantlet_module(store
  SOURCES
    location.cpp store.cpp write_queue.cpp
    postgres/url.cpp
    sql/listing.cpp sql/tables.cpp
    sqlite/connection.cpp sqlite/damage.cpp sqlite/holds.cpp sqlite/schema.cpp sqlite/vacancy.cpp
  USES base crypto)
target_include_directories(mantlet_store SYSTEM PRIVATE ${CMAKE_PREFIX_PATH}/libpq/include)

# It must follow libpq on the linker's command line.
add_library(mantlet_absent_libraries STATIC postgres/absent_libraries.cpp)
mantlet_strict(mantlet_absent_libraries)
target_link_libraries(mantlet_store PRIVATE
  sqlite3 ${MANTLET_LIBPQ} mantlet_absent_libraries openssl_ssl)

mantlet_test(store
  SOURCES sharing_test.cpp store_test.cpp sqlite/connection_test.cpp sqlite/schema_test.cpp
  LIBRARIES mantlet_store mantlet_test_scratch)
