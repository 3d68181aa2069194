# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.20)
project(block C CXX)

find_package(gnuradio-gpufft 0.1 REQUIRED)
add_executable(block block.cc)
target_link_libraries(block PRIVATE gnuradio::gnuradio-gpufft)
