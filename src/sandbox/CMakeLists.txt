mantlet_module(sandbox
  SOURCES
    channel.cpp
    execution.cpp
    folder.cpp
    interpreter.cpp
    keeping.cpp
    pressure.cpp
    record.cpp
    runtime.cpp
    runtimes.cpp
    sandbox.cpp
    sandboxes.cpp
    shelf.cpp
    snapshot.cpp
    transcript.cpp
  USES cluster crypto document gate jail store value)

mantlet_test(sandbox
  SOURCES channel_test.cpp folder_test.cpp snapshot_test.cpp transcript_test.cpp
  LIBRARIES mantlet_sandbox mantlet_test_scratch)
