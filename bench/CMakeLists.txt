# SPDX-License-Identifier: GPL-3.0-or-later

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py *.pyi suites/*.py)
# These are scripts, run from the checkout.
list(REMOVE_ITEM files detection_curve.py endurance.py recording.py sensor.py survey.py)
gpufft_python_files(_bench ${CMAKE_CURRENT_SOURCE_DIR} ${files})

gpufft_python_module(_native _bench native/module.cc native/endpoints.cc native/fftw_peer.cc
                     native/loopback.cc)
target_link_libraries(_native PRIVATE gnuradio::gnuradio-runtime PkgConfig::FFTW)

# A library of its own, so that the benchmarks still import where CUDA is not installed.
if(GPUFFT_HAS_CUDA)
    add_library(cuda_peer MODULE native/cuda_peer.c)
    target_link_libraries(cuda_peer PRIVATE CUDA::cudart CUDA::cufft)
    set_target_properties(cuda_peer PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${GPUFFT_PYTHON_BUILD_DIR}/_bench
        INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR}")
    install(TARGETS cuda_peer LIBRARY DESTINATION ${GR_PYTHON_DIR}/gnuradio/gpufft/_bench)
endif()
