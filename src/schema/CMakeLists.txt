mantlet_module(schema SOURCES schema.cpp USES pattern value)
