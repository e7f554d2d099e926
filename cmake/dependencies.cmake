# Everything here comes from environment.yml or package.json.

find_program(NODE_EXECUTABLE node REQUIRED)
find_program(QJSC_EXECUTABLE qjsc REQUIRED)
find_library(QUICKJS_ARCHIVE libquickjs.a PATH_SUFFIXES quickjs REQUIRED)
find_path(QUICKJS_INCLUDE_DIR quickjs/quickjs.h REQUIRED)
find_package(CLI11 REQUIRED)
find_package(GTest REQUIRED)

# libsodium is packaged only as a shared library, so a copy travels beside the worker.
find_library(SODIUM_LIBRARY sodium REQUIRED)
find_path(SODIUM_INCLUDE_DIR sodium.h REQUIRED)
file(REAL_PATH ${SODIUM_LIBRARY} sodium_file)
string(REGEX MATCH "libsodium\\.so\\.[0-9]+" sodium_soname ${sodium_file})
set(SODIUM_COPY ${PROJECT_BINARY_DIR}/${MANTLET_PRIVATE_DIR}/${sodium_soname})
configure_file(${sodium_file} ${SODIUM_COPY} COPYONLY)
add_library(sodium SHARED IMPORTED)
set_target_properties(sodium PROPERTIES
  IMPORTED_LOCATION ${SODIUM_COPY}
  INTERFACE_INCLUDE_DIRECTORIES ${SODIUM_INCLUDE_DIR})

# conda's GCC writes its own folder into every binary's search path. GCC's built-in specs do not.
set(MANTLET_PLAIN_SPECS ${PROJECT_BINARY_DIR}/plain.specs)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpspecs OUTPUT_FILE ${MANTLET_PLAIN_SPECS})
