mantlet_module(store SOURCES store.cpp USES base crypto)
