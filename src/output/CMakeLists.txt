mantlet_module(output
  SOURCES deny.cpp disguises.cpp encoded.cpp encoded_plan.cpp filter.cpp options.cpp redact_encoded.cpp
          redact_json.cpp redactor.cpp summary.cpp
          secrets/assignments.cpp secrets/credentials.cpp secrets/names.cpp secrets/scan.cpp
          secrets/tokens.cpp
  USES document pattern value)
target_link_libraries(mantlet_output PRIVATE utf8proc)
