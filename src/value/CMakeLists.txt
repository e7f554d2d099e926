mantlet_module(value
  SOURCES copy.cpp decoding_cost.cpp from_json.cpp graph.cpp json.cpp json_text.cpp to_json.cpp writer.cpp
  USES base)

mantlet_test(value
  SOURCES convert_test.cpp graph_test.cpp json_test.cpp writer_test.cpp
  LIBRARIES mantlet_value)
