mantlet_module(pattern SOURCES pattern.cpp USES base)
