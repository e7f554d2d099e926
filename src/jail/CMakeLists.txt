mantlet_module(jail SOURCES privileges.cpp seccomp.cpp worker_jail.cpp USES base)

mantlet_test(jail SOURCES seccomp_test.cpp worker_jail_test.cpp LIBRARIES mantlet_jail)
