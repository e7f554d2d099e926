# Stand-ins for mantlet-worker. Tests that link `mantlet_test_workers` learn where they are.

function(mantlet_test_worker name)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE mantlet_guest)
  mantlet_strict(${name})
endfunction()

mantlet_test_worker(rogue_worker)
# Declared in either build, so that the linter knows how it is compiled.
mantlet_test_worker(sanitized_worker)
if(MANTLET_SANITIZE)
  set(sound_worker sanitized_worker)
else()
  set(sound_worker mantlet-worker)
endif()

add_library(mantlet_test_workers INTERFACE)
add_dependencies(mantlet_test_workers rogue_worker ${sound_worker})
target_compile_definitions(mantlet_test_workers INTERFACE
  ROGUE_WORKER="$<TARGET_FILE:rogue_worker>"
  SOUND_WORKER="$<TARGET_FILE:${sound_worker}>")

# Runs in a jail, where neither the toolchain's libraries nor a sanitizer's calls are available.
add_executable(jail_probe EXCLUDE_FROM_ALL jail_probe.cpp)
set_target_properties(jail_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_options(jail_probe PRIVATE -static)

add_library(mantlet_test_scratch INTERFACE)
target_include_directories(mantlet_test_scratch INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
