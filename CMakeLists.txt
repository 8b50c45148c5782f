# For FetchContent and add_subdirectory. Sinter's own tests and installation are built with Meson.
cmake_minimum_required(VERSION 3.18)
project(sinter LANGUAGES CXX)

option(SINTER_OPENCL "The OpenCL back end; needs Boost and OpenCL" ON)
option(SINTER_GLES "The OpenGL ES 3.1 back end; needs the headers of EGL and GLES" OFF)
option(SINTER_OPENMP "Pass OpenMP on to targets that use Sinter, where the compiler has it" ON)

include(packaging/cmake/sinter-targets.cmake)
sinter_add_targets("${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/codegen"
                   "${PROJECT_SOURCE_DIR}/packaging/implementation.cpp")
if(sinter_MISSING)
  message(FATAL_ERROR "Sinter needs ${sinter_MISSING}")
endif()
