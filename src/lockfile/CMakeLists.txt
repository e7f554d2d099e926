mantlet_module(lockfile
  SOURCES capabilities.cpp diff.cpp facts.cpp format.cpp inventory.cpp lockfile.cpp
    schema_change.cpp
  USES canonical document)
mantlet_test(lockfile SOURCES lockfile_test.cpp LIBRARIES mantlet_lockfile)
