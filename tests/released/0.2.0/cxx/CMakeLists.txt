# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.20)
project(released C CXX)

find_package(gnuradio-gpufft 0.2 REQUIRED)
find_package(Gnuradio 3.10 REQUIRED COMPONENTS blocks)
add_executable(flowgraphs flowgraphs.cc)
target_link_libraries(flowgraphs PRIVATE gnuradio::gnuradio-gpufft gnuradio::gnuradio-blocks)
