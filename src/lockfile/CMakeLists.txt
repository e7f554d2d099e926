mantlet_module(lockfile SOURCES lockfile.cpp USES canonical document)
