mantlet_module(document SOURCES document.cpp USES base value)
