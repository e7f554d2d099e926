# The npm package is assembled in place, so that the workspace can import it by its name.
set(package ${PROJECT_SOURCE_DIR}/sdk/node)
set(native ${package}/native/linux-x64)
set(packages ${PROJECT_SOURCE_DIR}/node_modules)

add_library(mantlet_node MODULE doorbell.cpp effects.cpp module.cpp requests.cpp)
target_include_directories(mantlet_node SYSTEM PRIVATE
  ${packages}/node-addon-api ${packages}/node-api-headers/include)
target_compile_definitions(mantlet_node PRIVATE
  NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_DISABLE_DEPRECATED
  NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_link_libraries(mantlet_node PRIVATE mantlet_api -pthread)
set_target_properties(mantlet_node PROPERTIES
  PREFIX "" OUTPUT_NAME mantlet SUFFIX .node LIBRARY_OUTPUT_DIRECTORY ${native})
mantlet_shipped(mantlet_node RPATH "$ORIGIN")

cmake_path(GET SODIUM_COPY FILENAME sodium_name)
add_custom_command(
  OUTPUT ${native}/mantlet-worker ${native}/${sodium_name}
  # Unlike a copy in place, this works while the old worker is running.
  COMMAND install -m 755 $<TARGET_FILE:mantlet-worker> ${SODIUM_COPY} ${native}
  DEPENDS mantlet-worker
  VERBATIM)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${package}/src/*.ts)
add_custom_command(
  OUTPUT ${package}/dist/index.js
  COMMAND ${CMAKE_COMMAND} -E rm -rf dist
  COMMAND ${NODE_EXECUTABLE} ${packages}/typescript/bin/tsc
  # One file loads faster than many.
  COMMAND ${packages}/.bin/esbuild src/index.ts --bundle --format=esm --platform=node
          --target=node20 --log-level=warning --outfile=dist/index.js
  DEPENDS ${scripts} ${PROJECT_SOURCE_DIR}/src/value/format.ts
  WORKING_DIRECTORY ${package}
  COMMENT "Building the npm package"
  VERBATIM)

add_custom_target(npm_package ALL DEPENDS ${native}/mantlet-worker ${package}/dist/index.js)
