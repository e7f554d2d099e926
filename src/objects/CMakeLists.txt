mantlet_module(objects
  SOURCES bucket.cpp credentials.cpp exchange.cpp settings.cpp signature.cpp vault.cpp xml.cpp
  USES crypto net value)
target_link_libraries(mantlet_objects PRIVATE zstd)
target_include_directories(mantlet_objects SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})

mantlet_test(objects
  SOURCES settings_test.cpp signature_test.cpp vault_test.cpp xml_test.cpp
  LIBRARIES mantlet_objects)
