mantlet_module(pattern
  SOURCES characters.cpp pattern.cpp program.cpp properties.cpp syntax.cpp translate.cpp
  USES base)
target_link_libraries(mantlet_pattern PRIVATE pcre2)
mantlet_test(pattern SOURCES pattern_test.cpp LIBRARIES mantlet_pattern)
