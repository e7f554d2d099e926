add_subdirectory(js/typescript)

# The packaged engine, made to use our clock, our time zone and our internal errors.
set(engine ${CMAKE_CURRENT_BINARY_DIR}/libengine.a)
add_custom_command(
  OUTPUT ${engine}
  COMMAND ${CMAKE_OBJCOPY}
          --redefine-sym gettimeofday=mantlet_gettimeofday
          --redefine-sym localtime_r=mantlet_localtime_r
          --weaken-symbol JS_ThrowInternalError
          ${QUICKJS_ARCHIVE} ${engine}
  DEPENDS ${QUICKJS_ARCHIVE}
  VERBATIM)

set(bundles ${CMAKE_CURRENT_BINARY_DIR}/bundles.cpp)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS js/library/*.ts js/prelude/*.ts)
add_custom_command(
  OUTPUT ${bundles}
  COMMAND ${NODE_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/js/bundle.ts ${QJSC_EXECUTABLE} ${bundles}
  DEPENDS js/bundle.ts ${scripts} ${PROJECT_SOURCE_DIR}/src/value/format.ts
  COMMENT "Compiling the guest's JavaScript to bytecode"
  VERBATIM)

mantlet_module(guest
  SOURCES
    js/channel.cpp
    js/compiler.cpp
    js/decode.cpp
    js/encode.cpp
    js/engine/determinism.cpp
    js/engine/handle.cpp
    js/engine/heap.cpp
    js/engine/internal_errors.cpp
    js/engine/overridable.cpp
    js/modules.cpp
    js/natives.cpp
    js/realm.cpp
    js/session.cpp
    js/stack.cpp
    js/worker.cpp
    js/zygote.cpp
    ${bundles}
    ${engine}
  USES base wire jail typescript)
target_include_directories(mantlet_guest SYSTEM PUBLIC ${QUICKJS_INCLUDE_DIR})
target_link_libraries(mantlet_guest PUBLIC ${engine} -pthread)

# The sanitizers need system calls that the jail refuses; tests/support has a worker for them.
if(NOT MANTLET_SANITIZE)
  # Static, because a process with few mappings forks and exits faster.
  add_executable(mantlet-worker js/main.cpp)
  target_link_libraries(mantlet-worker PRIVATE mantlet_guest)
  set_target_properties(mantlet-worker PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${MANTLET_PRIVATE_DIR})
  mantlet_shipped(mantlet-worker STATIC)
endif()
