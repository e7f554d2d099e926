mantlet_module(tools SOURCES supervisor.cpp USES document gate jail)
