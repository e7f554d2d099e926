mantlet_module(output SOURCES filter.cpp USES document pattern value)
