mantlet_module(cluster SOURCES membership.cpp USES base crypto store value)
