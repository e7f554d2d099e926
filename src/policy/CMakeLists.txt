mantlet_module(policy SOURCES policy.cpp USES canonical document lockfile pattern schema)
