# Builds the C API with Cargo. Install it, or take it into another project with add_subdirectory.
# Either way it gives the targets reglaze::static and reglaze::shared.
cmake_minimum_required(VERSION 3.20)

get_filename_component(workspace "${CMAKE_CURRENT_SOURCE_DIR}/../.." ABSOLUTE)
file(STRINGS "${workspace}/Cargo.toml" version REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(reglaze VERSION ${version} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_program(REGLAZE_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
find_program(REGLAZE_RUSTC rustc HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
set(REGLAZE_PROFILE release CACHE STRING "Cargo's profile")
set(REGLAZE_RUST_TARGET "" CACHE STRING "Rust's target triple, to cross-compile")
set(REGLAZE_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")

string(REGEX REPLACE "^dev$" debug profile_folder "${REGLAZE_PROFILE}")
cmake_path(APPEND built "${REGLAZE_TARGET_DIR}" ${REGLAZE_RUST_TARGET} "${profile_folder}")
set(target_option)
if(REGLAZE_RUST_TARGET)
  set(target_option --target ${REGLAZE_RUST_TARGET})
endif()

# The files as Cargo names them, and the shared library as programs ask for it. build.rs gives it that name.
set(static_name "${CMAKE_STATIC_LIBRARY_PREFIX}reglaze_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(shared_name "libreglaze_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(runtime_name "${shared_name}")
set(import_name)
if(WIN32)
  set(shared_name reglaze_c.dll)
  set(runtime_name "${shared_name}")
  set(import_name "${CMAKE_IMPORT_LIBRARY_PREFIX}reglaze_c.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
elseif(NOT APPLE AND NOT ANDROID)
  string(APPEND runtime_name ".${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}")
endif()

# The static library needs the system libraries that Rust's standard library does.
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/empty.rs" "")
execute_process(
  COMMAND "${REGLAZE_RUSTC}" ${target_option} --color never --crate-type staticlib --print native-static-libs empty.rs
  WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
  ERROR_VARIABLE notes
  COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE ".*native-static-libs: ([^\r\n]*).*" "\\1" system_libraries "${notes}")
string(REGEX REPLACE " ?/defaultlib:[^ ]*" "" system_libraries "${system_libraries}")
string(REPLACE " " ";" system_library_list "${system_libraries}")

set(products "${built}/${static_name}" "${built}/${shared_name}" "${built}/${runtime_name}")
if(import_name)
  list(APPEND products "${built}/${import_name}")
endif()
list(REMOVE_DUPLICATES products)
add_custom_target(reglaze_cargo ALL
  COMMAND "${REGLAZE_CARGO}" build --locked --package reglaze-capi --profile ${REGLAZE_PROFILE}
          --target-dir "${REGLAZE_TARGET_DIR}" ${target_option}
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${shared_name}" "${built}/${runtime_name}"
  WORKING_DIRECTORY "${workspace}"
  BYPRODUCTS ${products}
  USES_TERMINAL VERBATIM)

include(cmake/targets.cmake)
reglaze_add_targets(GLOBAL "${CMAKE_CURRENT_SOURCE_DIR}/include" "${built}/${static_name}"
  "${built}/${runtime_name}" "${built}/${import_name}" "${system_library_list}")
add_dependencies(reglaze::static reglaze_cargo)
add_dependencies(reglaze::shared reglaze_cargo)

if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  return()
endif()

# Installed files find each other by relative paths, so that the prefix can be moved.
set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/reglaze")
if(WIN32)
  set(runtime_dir "${CMAKE_INSTALL_BINDIR}")
else()
  set(runtime_dir "${CMAKE_INSTALL_LIBDIR}")
endif()
file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/reglaze.pc.in reglaze.pc @ONLY)
configure_package_config_file(cmake/reglaze-config.cmake.in reglaze-config.cmake
  INSTALL_DESTINATION "${config_dir}"
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR runtime_dir
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(reglaze-config-version.cmake COMPATIBILITY SameMinorVersion)

install(FILES include/reglaze.h TYPE INCLUDE)
install(FILES "${built}/${static_name}" TYPE LIB)
install(PROGRAMS "${built}/${runtime_name}" DESTINATION "${runtime_dir}")
if(import_name)
  install(FILES "${built}/${import_name}" TYPE LIB)
elseif(NOT runtime_name STREQUAL shared_name)
  file(CREATE_LINK "${runtime_name}" "${PROJECT_BINARY_DIR}/${shared_name}" SYMBOLIC)
  install(FILES "${PROJECT_BINARY_DIR}/${shared_name}" TYPE LIB)
endif()
install(FILES "${PROJECT_BINARY_DIR}/reglaze.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES cmake/targets.cmake "${PROJECT_BINARY_DIR}/reglaze-config.cmake"
  "${PROJECT_BINARY_DIR}/reglaze-config-version.cmake" DESTINATION "${config_dir}")
install(FILES "${workspace}/LICENSE-APACHE" "${workspace}/LICENSE-MIT" TYPE DOC)
