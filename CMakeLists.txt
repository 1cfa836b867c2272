cmake_minimum_required(VERSION 3.18)
project(sifted LANGUAGES CXX)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

# No -march flag: rows.hpp chooses the instruction set at run time.
nanobind_add_module(_native NOMINSIZE src/sifted/kernel/native/binding.cpp)
target_compile_features(_native PRIVATE cxx_std_20)
target_link_libraries(_native PRIVATE Threads::Threads)
install(TARGETS _native LIBRARY DESTINATION sifted/kernel)
