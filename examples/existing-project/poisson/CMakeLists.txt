cmake_minimum_required(VERSION 3.16)
project(poisson VERSION 1.2 LANGUAGES C)
find_package(OpenMP REQUIRED)
configure_file(include/version.h.in version.h)

add_library(solver src/solver.c)
target_include_directories(solver PUBLIC include)
target_compile_options(solver PRIVATE -O3)
target_link_libraries(solver PUBLIC OpenMP::OpenMP_C m)

add_executable(poisson src/main.c)
target_include_directories(poisson PRIVATE ${PROJECT_BINARY_DIR})
target_compile_definitions(poisson PRIVATE DEFAULT_SIDE=64)
target_link_libraries(poisson PRIVATE solver)
