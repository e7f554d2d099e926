mantlet_module(lockfile SOURCES format.cpp lockfile.cpp USES canonical document)
