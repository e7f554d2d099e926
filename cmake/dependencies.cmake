# Everything here comes from environment.yml or package.json.

find_program(NODE_EXECUTABLE node REQUIRED)
find_program(QJSC_EXECUTABLE qjsc REQUIRED)
find_library(QUICKJS_ARCHIVE libquickjs.a PATH_SUFFIXES quickjs REQUIRED)
find_path(QUICKJS_INCLUDE_DIR quickjs/quickjs.h REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
find_package(CLI11 REQUIRED)
find_package(GTest REQUIRED)

function(import_archive name file header)
  find_library(${name}_ARCHIVE ${file} ${ARGN} REQUIRED)
  find_path(${name}_INCLUDE_DIR ${header} ${ARGN} REQUIRED)
  add_library(${name} STATIC IMPORTED)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_ARCHIVE}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

import_archive(pcre2 libpcre2-8.a pcre2.h)
import_archive(yaml_cpp libyaml-cpp.a yaml-cpp/yaml.h)

# Node exports its own zlib and OpenSSL, and Python loads the system's. Archives, whose symbols stay
# hidden, can clash with neither.
import_archive(zlib libz.a zlib.h)
import_archive(zstd libzstd.a zstd.h
  PATHS ${CMAKE_PREFIX_PATH}/zstd PATH_SUFFIXES lib include NO_DEFAULT_PATH)
set(in_openssl PATHS ${CMAKE_PREFIX_PATH}/openssl PATH_SUFFIXES lib include NO_DEFAULT_PATH)
import_archive(openssl_crypto libcrypto.a openssl/crypto.h ${in_openssl})
import_archive(openssl_ssl libssl.a openssl/ssl.h ${in_openssl})
target_link_libraries(openssl_crypto INTERFACE dl -pthread)
target_link_libraries(openssl_ssl INTERFACE openssl_crypto)

set(in_libpq PATHS ${CMAKE_PREFIX_PATH}/libpq PATH_SUFFIXES lib NO_DEFAULT_PATH)
foreach(name pq pgcommon_shlib pgport_shlib)
  find_library(${name}_ARCHIVE lib${name}.a ${in_libpq} REQUIRED)
  list(APPEND MANTLET_LIBPQ ${${name}_ARCHIVE})
endforeach()

# What is packaged only as a shared library travels as a copy, beside the worker.
function(import_shared name stem prefix)
  file(REAL_PATH ${prefix}/lib/lib${stem}.so file)
  # The loader looks for the name that is written inside the library.
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file}
    OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*SONAME +([^\n]+).*" "\\1" soname "${headers}")
  set(copy ${PROJECT_BINARY_DIR}/${MANTLET_PRIVATE_DIR}/${soname})
  configure_file(${file} ${copy} COPYONLY)
  set(MANTLET_SHARED_COPIES ${MANTLET_SHARED_COPIES} ${copy} PARENT_SCOPE)
  add_library(${name} SHARED IMPORTED)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION ${copy}
    INTERFACE_INCLUDE_DIRECTORIES ${prefix}/include)
endfunction()

import_shared(sodium sodium ${CMAKE_PREFIX_PATH})
import_shared(utf8proc utf8proc ${CMAKE_PREFIX_PATH})
import_shared(sqlite3 sqlite3 ${CMAKE_PREFIX_PATH}/sqlite)

# conda's GCC writes its own folder into every binary's search path. GCC's built-in specs do not.
if(NOT MANTLET_SANITIZE)
  set(MANTLET_PLAIN_SPECS ${PROJECT_BINARY_DIR}/plain.specs)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpspecs OUTPUT_FILE ${MANTLET_PLAIN_SPECS})
endif()
