set(MANTLET_PREBUILT_SWC "" CACHE PATH
    "This folder's binary directory in another build tree, whose compiled SWC is reused")

find_path(WASM_RT_INCLUDE_DIR wasm-rt.h REQUIRED)

if(MANTLET_PREBUILT_SWC)
  set(swc_root ${MANTLET_PREBUILT_SWC})
  add_library(mantlet_swc STATIC IMPORTED GLOBAL)
  set_target_properties(mantlet_swc PROPERTIES IMPORTED_LOCATION ${swc_root}/libmantlet_swc.a)
else()
  set(swc_root ${CMAKE_CURRENT_BINARY_DIR})
  find_program(WASM2C_EXECUTABLE wasm2c REQUIRED)

  # wasm2c's parts are very uneven, so it takes many to keep every core busy.
  set(swc_parts 16)
  set(swc_sources ${swc_root}/swc/swc_stubs.c)
  math(EXPR last_part "${swc_parts} - 1")
  foreach(part RANGE ${last_part})
    list(APPEND swc_sources ${swc_root}/swc/swc_${part}.c)
  endforeach()

  set(amaro ${PROJECT_SOURCE_DIR}/node_modules/amaro/dist/internal.js)
  add_custom_command(
    OUTPUT ${swc_sources} ${swc_root}/swc/swc.h ${swc_root}/swc/swc-impl.h
    COMMAND ${NODE_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/generate_swc.ts
            ${WASM2C_EXECUTABLE} ${amaro} ${swc_root}/swc ${swc_parts}
    DEPENDS generate_swc.ts ${amaro}
    COMMENT "Translating SWC from WebAssembly to C"
    VERBATIM)

  add_library(mantlet_swc STATIC ${swc_sources})
  set_target_properties(mantlet_swc PROPERTIES
    ARCHIVE_OUTPUT_DIRECTORY ${swc_root}
    EXPORT_COMPILE_COMMANDS OFF
    UNITY_BUILD OFF
    POSITION_INDEPENDENT_CODE ON)
  target_include_directories(mantlet_swc SYSTEM PRIVATE ${WASM_RT_INCLUDE_DIR})
  target_compile_definitions(mantlet_swc PRIVATE NDEBUG)
  # These are 30 MB of C that LLVM has optimised once already, so more effort buys little.
  target_compile_options(mantlet_swc PRIVATE
    -O1 -g0 -w -fvisibility=hidden -fno-asynchronous-unwind-tables)
endif()
target_include_directories(mantlet_swc SYSTEM INTERFACE ${swc_root} ${WASM_RT_INCLUDE_DIR})

# As in mantlet_module, a link shows this folder's headers and hides the rest of src/.
set(headers ${PROJECT_BINARY_DIR}/modules/typescript)
file(MAKE_DIRECTORY ${headers}/guest/js)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/guest/js/typescript SYMBOLIC)

add_library(mantlet_typescript STATIC
  error_position.cpp
  host_value.cpp
  imports.cpp
  run_swc.cpp
  source_map.cpp
  strip.cpp
  text.cpp
  wasm_runtime.cpp)
target_include_directories(mantlet_typescript PUBLIC ${headers})
target_link_libraries(mantlet_typescript PRIVATE mantlet_base mantlet_swc)
mantlet_strict(mantlet_typescript)

mantlet_test(typescript
  SOURCES source_map_test.cpp strip_test.cpp text_test.cpp
  LIBRARIES mantlet_jail mantlet_typescript)
