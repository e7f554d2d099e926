cmake_minimum_required(VERSION 3.20)
project(refund LANGUAGES CXX)

find_package(mantlet 0.1 REQUIRED)

add_executable(refund refund.cpp)
target_link_libraries(refund PRIVATE mantlet::mantlet)
