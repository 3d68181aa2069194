# SPDX-License-Identifier: GPL-3.0-or-later

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(gnuradio-gpufft SHARED ${sources})
add_library(gnuradio::gnuradio-gpufft ALIAS gnuradio-gpufft)
target_include_directories(gnuradio-gpufft
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE .. ${PROJECT_BINARY_DIR})
# gr-fft is here for the lock that it holds around FFTW's planner, and gr-filter to ask a
# translating filter how far it shifts.
target_link_libraries(gnuradio-gpufft PUBLIC gnuradio::gnuradio-runtime
                                      PRIVATE gpufft gnuradio::gnuradio-fft gnuradio::gnuradio-filter)
target_compile_definitions(gnuradio-gpufft
    PRIVATE GPUFFT_GNURADIO_HAS_CACHE=$<VERSION_GREATER_EQUAL:${Gnuradio_VERSION},3.10.10>)
gpufft_glue(gnuradio-gpufft)
set_target_properties(gnuradio-gpufft PROPERTIES SOVERSION ${GPUFFT_ABI})
install(TARGETS gnuradio-gpufft EXPORT gnuradio-gpufft-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gnuradio TYPE INCLUDE)
