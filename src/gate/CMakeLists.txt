mantlet_module(gate
  SOURCES
    audit.cpp
    audit_verification.cpp
    control_checks.cpp
    controls.cpp
    gate.cpp
    grant_requests.cpp
    grants.cpp
    meters.cpp
    scoped_call.cpp
  USES crypto output policy store)

mantlet_test(gate_state
  SOURCES audit_test.cpp controls_test.cpp grants_test.cpp
  LIBRARIES mantlet_gate)
