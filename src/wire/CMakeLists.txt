mantlet_module(wire SOURCES frames.cpp USES value)

mantlet_test(wire SOURCES frames_test.cpp LIBRARIES mantlet_wire)
