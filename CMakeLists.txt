# SPDX-License-Identifier: GPL-3.0-or-later
cmake_minimum_required(VERSION 3.20)
project(gr-gpufft VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Batched FFTs on the GPU for GNU Radio")
# The shared libraries' SOVERSION. docs/reference/compatibility.md says when to raise it.
set(GPUFFT_ABI 1)

set(ENABLE_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set(ENABLE_GNURADIO AUTO CACHE STRING "Build the blocks and Python: AUTO, ON or OFF")
set(GPUFFT_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")
option(GPUFFT_WERROR "Fail on compiler warnings" OFF)
option(GPUFFT_QUICK_GLUE "Build the C++ for tests only: unoptimized, each target as one file" OFF)
option(BUILD_TESTING "Build the tests" ON)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Dependencies)
include(Settings)

add_subdirectory(lib)
if(GPUFFT_HAS_GNURADIO)
    add_subdirectory(lib/blocks)
    add_subdirectory(grc)
endif()
if(GPUFFT_HAS_PYTHON)
    add_subdirectory(python/gpufft)
    add_subdirectory(bench)
endif()
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
add_subdirectory(examples)
include(Packaging)
