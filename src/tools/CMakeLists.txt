mantlet_module(tools
  SOURCES
    checks.cpp
    command.cpp
    command_tool.cpp
    executable.cpp
    http/http_tool.cpp
    http/replies.cpp
    http/request_template.cpp
    http/values.cpp
    input.cpp
    package.cpp
    placeholders.cpp
    reading.cpp
    roots.cpp
    rules.cpp
    supervisor.cpp
  USES document gate jail mcp net pattern)
target_link_libraries(mantlet_tools PRIVATE sodium)

mantlet_test(tools SOURCES command_tool_test.cpp LIBRARIES mantlet_tools mantlet_test_jailer)
