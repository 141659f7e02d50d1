cmake_minimum_required(VERSION 4.4)
project(henon_line LANGUAGES CXX)

find_package(weightscape 0.2 REQUIRED)
add_executable(henon_line main.cpp)
target_link_libraries(henon_line PRIVATE weightscape::weightscape)
