cmake_minimum_required(VERSION 3.21)
project(join LANGUAGES C)

find_package(tenon 0.1 REQUIRED)

add_executable(join join.c)
target_link_libraries(join PRIVATE tenon::tenon)

add_executable(join-static join.c)
target_link_libraries(join-static PRIVATE tenon::static)
