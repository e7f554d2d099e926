mantlet_module(gate
  SOURCES
    audit.cpp
    controls.cpp
    gate.cpp
    grants.cpp
  USES crypto output policy store)
