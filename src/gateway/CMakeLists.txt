mantlet_module(gateway
  SOURCES
    approvals.cpp
    call.cpp
    conversation.cpp
    directory.cpp
    gateway.cpp
    legacy_session.cpp
    modern_request.cpp
    notices.cpp
    passage.cpp
    questions.cpp
    resources.cpp
    rounds.cpp
    stdio.cpp
  USES api)
