# The package is assembled in place, so that the checkout can import it.
set(package ${PROJECT_SOURCE_DIR}/sdk/python/mantlet)
file(CREATE_LINK ${PROJECT_BINARY_DIR} ${package}/_native SYMBOLIC)

# nanobind's stable ABI starts at 3.12, so one build serves that and every later Python.
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
find_package(nanobind CONFIG REQUIRED PATHS ${Python_SITELIB}/nanobind/cmake)

set(sources engine.cpp guard.cpp module.cpp supervisor.cpp without_gil.cpp)
set_source_files_properties(without_gil.cpp PROPERTIES COMPILE_OPTIONS -fno-exceptions)
set(libraries "$ORIGIN/_native/${MANTLET_PRIVATE_DIR}")

nanobind_add_module(mantlet_python STABLE_ABI NOMINSIZE PROTECT_STACK NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(mantlet_python PRIVATE mantlet_api -pthread)
set_target_properties(mantlet_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
mantlet_shipped(mantlet_python RPATH ${libraries})

# Each older Python gets a module of its own, which it imports in preference. Only `make dist`
# builds these, having installed their headers.
foreach(minor 10 11)
  set(target mantlet_python3${minor})
  add_library(${target} MODULE EXCLUDE_FROM_ALL ${sources} ${NB_DIR}/src/nb_combined.cpp)
  target_include_directories(${target} SYSTEM PRIVATE
    ${NB_DIR}/include ${NB_DIR}/ext/robin_map/include
    ${CMAKE_PREFIX_PATH}/runtimes/python3.${minor}/include/python3.${minor})
  target_link_libraries(${target} PRIVATE mantlet_api -pthread)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME _core SUFFIX .cpython-3${minor}-x86_64-linux-gnu.so
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    # Otherwise clang-tidy would need those headers too.
    EXPORT_COMPILE_COMMANDS OFF)
  mantlet_shipped(${target} RPATH ${libraries})
endforeach()
set_source_files_properties(${NB_DIR}/src/nb_combined.cpp PROPERTIES
  COMPILE_OPTIONS "-w;-fno-strict-aliasing" COMPILE_DEFINITIONS NB_COMPACT_ASSERTIONS)
