# A project of its own, which tests/packaging/run copies out of the checkout.
cmake_minimum_required(VERSION 3.24)
project(user LANGUAGES CXX)

set(SINTER_TARGET sinter::sinter CACHE STRING "Or sinter::separate")

add_library(checks SHARED checks.cpp)
if(SINTER_SOURCE)
  include(FetchContent)
  FetchContent_Declare(sinter ${SINTER_SOURCE})
  FetchContent_MakeAvailable(sinter)
else()
  # A request for an earlier release finds this one.
  find_package(sinter 0.1 REQUIRED COMPONENTS linalg)
  target_compile_definitions(checks PRIVATE WITH_LINALG)
  target_link_libraries(checks PUBLIC sinter::linalg)
endif()
if(WITH_GLES)
  target_compile_definitions(checks PRIVATE WITH_GLES)
endif()
target_link_libraries(checks PUBLIC ${SINTER_TARGET})
install(TARGETS checks EXPORT checks)
install(EXPORT checks DESTINATION share/cmake/checks)

add_executable(user main.cpp)
target_link_libraries(user PRIVATE checks)

add_executable(own_calls EXCLUDE_FROM_ALL idle.cpp)
target_compile_definitions(own_calls PRIVATE CALL_OPENCL)
target_link_libraries(own_calls PRIVATE sinter::sinter)
