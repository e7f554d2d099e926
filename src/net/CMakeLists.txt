mantlet_module(net
  SOURCES client.cpp connection.cpp gunzip.cpp reply_reader.cpp retry_after.cpp socket.cpp tls.cpp
    url.cpp
  USES base)
target_link_libraries(mantlet_net PRIVATE openssl_ssl zlib)
target_include_directories(mantlet_net SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
# The command line compiles the same inline functions with other options, and the linker would keep
# only one of each.
set_source_files_properties(reply_reader.cpp PROPERTIES COMPILE_DEFINITIONS httplib=net_httplib)
# By default it skips a header that ends in a bare LF, and refuses one of 8 KiB, such as a long CSP.
set_property(SOURCE reply_reader.cpp APPEND PROPERTY COMPILE_DEFINITIONS
  CPPHTTPLIB_ALLOW_LF_AS_LINE_TERMINATOR CPPHTTPLIB_HEADER_MAX_LENGTH=32768)
set_source_files_properties(client.cpp
  PROPERTIES COMPILE_DEFINITIONS MANTLET_VERSION="${PROJECT_VERSION}")

mantlet_test(net SOURCES client_test.cpp retry_after_test.cpp url_test.cpp LIBRARIES mantlet_net)
