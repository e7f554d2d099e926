mantlet_module(schema
  SOURCES
    assertions.cpp
    containers.cpp
    foreign_pattern.cpp
    references.cpp
    rules.cpp
    schema.cpp
    typescript.cpp
    typescript_text.cpp
    validator.cpp
    values.cpp
  USES pattern value)
mantlet_test(schema SOURCES schema_test.cpp typescript_test.cpp LIBRARIES mantlet_schema)
