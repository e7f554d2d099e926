mantlet_module(tools
  SOURCES
    checks.cpp
    command.cpp
    command_tool.cpp
    executable.cpp
    http/echo_filter.cpp
    http/http_tool.cpp
    http/names.cpp
    http/replies.cpp
    http/request_template.cpp
    http/values.cpp
    input.cpp
    mcp/event_stream.cpp
    mcp/handshake.cpp
    mcp/http_callers.cpp
    mcp/http_link.cpp
    mcp/http_reply.cpp
    mcp/http_sender.cpp
    mcp/keeper.cpp
    mcp/letter_case.cpp
    mcp/oauth/answers.cpp
    mcp/oauth/challenge.cpp
    mcp/oauth/database_drawer.cpp
    mcp/oauth/discovery.cpp
    mcp/oauth/folder_drawer.cpp
    mcp/oauth/grants.cpp
    mcp/oauth/handover.cpp
    mcp/oauth/record.cpp
    mcp/oauth/settings.cpp
    mcp/oauth/sign_in.cpp
    mcp/oauth/tokens.cpp
    mcp/oauth/vault.cpp
    mcp/offer.cpp
    mcp/process.cpp
    mcp/program.cpp
    mcp/questions.cpp
    mcp/servers.cpp
    mcp/session.cpp
    mcp/settings.cpp
    mcp/site.cpp
    mcp/stdio_link.cpp
    mcp/stdout_line.cpp
    mcp/subscriptions.cpp
    mcp/switchboard.cpp
    mcp/upstream.cpp
    package.cpp
    placeholders.cpp
    reading.cpp
    roots.cpp
    rules.cpp
    supervisor.cpp
  USES document gate jail mcp net pattern telemetry)
target_link_libraries(mantlet_tools PRIVATE sodium)

mantlet_test(tools
  SOURCES command_tool_test.cpp mcp/event_stream_test.cpp
  LIBRARIES mantlet_tools mantlet_test_jailer)
