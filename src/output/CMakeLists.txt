mantlet_module(output
  SOURCES deny.cpp disguises.cpp encoded.cpp encoded_plan.cpp filter.cpp options.cpp redact_encoded.cpp
          redact_json.cpp redact_mcp.cpp redactor.cpp summary.cpp
          secrets/assignments.cpp secrets/credentials.cpp secrets/names.cpp secrets/scan.cpp
          secrets/signs.cpp secrets/tokens.cpp
  USES document pattern value)
target_link_libraries(mantlet_output PRIVATE utf8proc)

# The same source again, for the processors that have AVX2.
add_library(mantlet_output_avx2 OBJECT secrets/signs.cpp)
target_include_directories(mantlet_output_avx2 PRIVATE
  $<TARGET_PROPERTY:mantlet_output,INCLUDE_DIRECTORIES>)
target_compile_options(mantlet_output_avx2 PRIVATE -mavx2)
mantlet_strict(mantlet_output_avx2)
target_sources(mantlet_output PRIVATE $<TARGET_OBJECTS:mantlet_output_avx2>)

mantlet_test(output SOURCES filter_test.cpp secrets/secrets_test.cpp LIBRARIES mantlet_output)
