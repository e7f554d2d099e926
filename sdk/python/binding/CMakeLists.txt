# The package is assembled in place, so that the checkout can import it.
set(package ${PROJECT_SOURCE_DIR}/sdk/python/mantlet)
file(CREATE_LINK ${PROJECT_BINARY_DIR} ${package}/_native SYMBOLIC)
