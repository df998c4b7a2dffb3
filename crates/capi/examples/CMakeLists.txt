# Builds the example against an installed reglaze: pass -DCMAKE_PREFIX_PATH=PREFIX.
cmake_minimum_required(VERSION 3.20)
project(reglaze_example LANGUAGES CXX)

find_package(reglaze 0.1 REQUIRED)

foreach(linkage static shared)
  add_executable(compile_${linkage} compile.cpp)
  target_compile_features(compile_${linkage} PRIVATE cxx_std_20)
  target_link_libraries(compile_${linkage} PRIVATE reglaze::${linkage})
endforeach()
