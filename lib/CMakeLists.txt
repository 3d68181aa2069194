# SPDX-License-Identifier: GPL-3.0-or-later

file(GLOB sources CONFIGURE_DEPENDS
     base/*.c backends/plugin.c backends/relay.c backends/cpu/*.c runtime/*.c dsp/*.c monitor/*.c
     detector/*.c finder/*.c io/*.c)
add_library(gpufft-objects OBJECT ${sources})
target_include_directories(gpufft-objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(gpufft-objects PRIVATE GPUFFT_VERSION="${PROJECT_VERSION}")
# Lets loops that select between floats vectorize. NaN and Inf keep their meaning.
target_compile_options(gpufft-objects PRIVATE -fno-trapping-math -fno-math-errno)
set_source_files_properties(backends/cpu/resample.c backends/cpu/resample_avx2.c
    PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|amd64|AMD64")
    set_property(SOURCE backends/cpu/resample_avx2.c APPEND PROPERTY COMPILE_OPTIONS -mavx2 -mfma)
endif()
target_link_libraries(gpufft-objects
    PUBLIC PkgConfig::FFTW PkgConfig::VOLK Threads::Threads ${CMAKE_DL_LIBS} m)

add_library(gpufft SHARED backends/list.c)
add_library(gpufft::gpufft ALIAS gpufft)
target_link_libraries(gpufft PRIVATE $<BUILD_INTERFACE:gpufft-objects>)
target_sources(gpufft PRIVATE $<TARGET_OBJECTS:gpufft-objects>)
target_include_directories(gpufft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# With no VERSION, the file itself is named by the ABI, and cannot replace that of another.
set_target_properties(gpufft PROPERTIES SOVERSION ${GPUFFT_ABI})
install(TARGETS gpufft EXPORT gpufft-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/gpufft TYPE INCLUDE)

# The library runs this from its own folder. They speak in private, so the name holds the version.
set(self_test gpufft-self-test-${PROJECT_VERSION})
target_compile_definitions(gpufft-objects PRIVATE GPUFFT_SELF_TEST="${self_test}")
file(GLOB cases CONFIGURE_DEPENDS selftest/*cases.c)
add_library(gpufft-trial OBJECT ${cases} selftest/compare.c selftest/transforms.c)
target_link_libraries(gpufft-trial PRIVATE gpufft-objects)
add_executable(gpufft-self-test selftest/main.c selftest/drivers.c backends/list.c)
target_link_libraries(gpufft-self-test PRIVATE gpufft-trial gpufft-objects)
set_target_properties(gpufft-self-test PROPERTIES OUTPUT_NAME ${self_test}
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
add_dependencies(gpufft gpufft-self-test)
install(TARGETS gpufft-self-test RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR})

# gpufft_plugin(PART NAME SOURCE...): what libgpufft loads by the name in GPUFFT_<PART>_PLUGIN.
# Its table is private, so a plug-in fits only this version of the library.
function(gpufft_plugin part name)
    if(GPUFFT_HAS_${part})
        file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
        add_library(${name} MODULE ${sources})
        target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include .)
        set_target_properties(${name} PROPERTIES OUTPUT_NAME ${name}-${PROJECT_VERSION})
        add_dependencies(gpufft ${name})
        install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
        target_compile_definitions(gpufft-objects
            PRIVATE GPUFFT_${part}_PLUGIN="lib${name}-${PROJECT_VERSION}.so")
    endif()
endfunction()

gpufft_plugin(CUDA gpufft-cuda backends/cuda/*.c backends/cuda/*.cu)
if(GPUFFT_HAS_CUDA)
    target_link_libraries(gpufft-cuda PRIVATE CUDA::cudart CUDA::cufft ${CMAKE_DL_LIBS})
    set_target_properties(gpufft-cuda PROPERTIES INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR}")
endif()

gpufft_plugin(OPENCL gpufft-opencl backends/opencl/*.c base/cache.c base/forks.c base/workers.c)
if(GPUFFT_HAS_OPENCL)
    set(embed ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
    file(GLOB texts CONFIGURE_DEPENDS kernels/*.h backends/opencl/*.cl ../include/gpufft/*.h)
    add_custom_command(OUTPUT kernels.c kernels.cl DEPENDS ${embed} ${texts}
        COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=kernels -P ${embed})
    target_sources(gpufft-opencl PRIVATE kernels.c)
    target_include_directories(gpufft-opencl SYSTEM PRIVATE ${GPUFFT_VKFFT_INCLUDE_DIR})
    # Nearly all of this file is VkFFT's, which only writes programs and is slow to optimize.
    set_source_files_properties(backends/opencl/vkfft.c
        PROPERTIES COMPILE_OPTIONS "-Og;-fno-sanitize=all")
    target_compile_definitions(gpufft-opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
    target_link_libraries(gpufft-opencl PRIVATE OpenCL::OpenCL Threads::Threads m)
endif()

gpufft_plugin(SOAPYSDR gpufft-soapy io/soapy/*.c)
if(GPUFFT_HAS_SOAPYSDR)
    target_link_libraries(gpufft-soapy PRIVATE PkgConfig::SOAPYSDR ${CMAKE_DL_LIBS} m)
endif()
