# The npm package is assembled in place, so that the workspace can import it by its name.
set(package ${PROJECT_SOURCE_DIR}/sdk/node)
set(native ${package}/native/linux-x64)
set(packages ${PROJECT_SOURCE_DIR}/node_modules)

add_library(mantlet_node MODULE
  audit.cpp
  define.cpp
  doorbell.cpp
  effects.cpp
  grants.cpp
  guard.cpp
  lockfile.cpp
  module.cpp
  output.cpp
  policy.cpp
  promise.cpp
  proxy.cpp
  requests.cpp
  supervisor.cpp
  wide_text.cpp)
target_include_directories(mantlet_node SYSTEM PRIVATE
  ${packages}/node-addon-api ${packages}/node-api-headers/include)
target_compile_definitions(mantlet_node PRIVATE
  NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_DISABLE_DEPRECATED
  NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
target_link_libraries(mantlet_node PRIVATE mantlet_api -pthread)
set_target_properties(mantlet_node PROPERTIES
  PREFIX "" OUTPUT_NAME mantlet SUFFIX .node LIBRARY_OUTPUT_DIRECTORY ${native})
mantlet_shipped(mantlet_node RPATH "$ORIGIN/${MANTLET_PRIVATE_DIR}")

# Beside it lies an installation. Here that is the build tree's, and `make dist` packs a real one.
file(MAKE_DIRECTORY ${native}/lib)
foreach(folder bin ${MANTLET_PRIVATE_DIR})
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/${folder} ${native}/${folder} SYMBOLIC)
endforeach()

set(entry_points src/index.ts src/dvar.ts src/ai.ts src/openai-agents.ts)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${package}/src/*.ts)
add_custom_command(
  OUTPUT ${package}/dist/index.js
  COMMAND ${CMAKE_COMMAND} -E rm -rf dist
  COMMAND ${NODE_EXECUTABLE} ${packages}/typescript/bin/tsc
  # Few files load faster than many.
  COMMAND ${packages}/.bin/esbuild ${entry_points} --bundle --splitting --packages=external
          --format=esm --platform=node --target=node20 --log-level=warning --outdir=dist
  DEPENDS ${scripts} ${PROJECT_SOURCE_DIR}/src/value/format.ts
          ${PROJECT_SOURCE_DIR}/schemas/policy.schema.json
  WORKING_DIRECTORY ${package}
  COMMENT "Building the npm package"
  VERBATIM)

add_custom_target(npm_package ALL DEPENDS ${package}/dist/index.js)
