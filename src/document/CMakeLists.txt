mantlet_module(document
  SOURCES document.cpp json_reader.cpp tree.cpp yaml_input.cpp yaml_reader.cpp yaml_scalar.cpp
  USES base value)
target_link_libraries(mantlet_document PRIVATE yaml_cpp)
mantlet_test(document SOURCES document_test.cpp LIBRARIES mantlet_document)
