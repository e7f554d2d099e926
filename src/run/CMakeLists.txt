mantlet_module(run
  SOURCES
    admission.cpp
    answers.cpp
    attempt.cpp
    calls.cpp
    console.cpp
    continuation/decisions.cpp
    continuation/entries.cpp
    continuation/envelope.cpp
    continuation/fields.cpp
    continuation/scope.cpp
    continuation/sealed_tokens.cpp
    continuation/signed_tokens.cpp
    continuation/state.cpp
    engine.cpp
    errors.cpp
    execution.cpp
    ledger.cpp
    limits.cpp
    manifest.cpp
    payloads.cpp
    request.cpp
    timers.cpp
    workers/connection.cpp
    workers/poller.cpp
    workers/pool.cpp
  USES base crypto value wire)

mantlet_test(run
  SOURCES
    admission_test.cpp
    console_test.cpp
    continuation/sealed_tokens_test.cpp
    continuation/state_test.cpp
    engine_test.cpp
  LIBRARIES mantlet_run mantlet_test_workers)
