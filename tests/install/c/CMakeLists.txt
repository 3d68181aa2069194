# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.20)
project(impulse C)

find_package(gpufft 0.1 REQUIRED)
add_executable(impulse impulse.c)
target_link_libraries(impulse PRIVATE gpufft::gpufft)
