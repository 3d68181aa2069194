# SPDX-License-Identifier: GPL-3.0-or-later
include(CMakeFindDependencyMacro)
find_dependency(Gnuradio 3.10 COMPONENTS fft)
find_dependency(gpufft HINTS ${CMAKE_CURRENT_LIST_DIR}/../gpufft)
include(${CMAKE_CURRENT_LIST_DIR}/gnuradio-gpufftTargets.cmake)
