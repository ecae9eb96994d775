cmake_minimum_required(VERSION 3.25)
project(Example LANGUAGES CXX)

find_package(Tactus 0.1 REQUIRED)

add_executable(example Example.cpp)
target_link_libraries(example PRIVATE Tactus::Tactus)
