# SPDX-License-Identifier: GPL-3.0-or-later

file(GLOB sources CONFIGURE_DEPENDS
     base/*.c backends/plugin.c backends/cpu/*.c runtime/*.c dsp/*.c monitor/*.c detector/*.c io/*.c)
add_library(gpufft-objects OBJECT ${sources})
target_include_directories(gpufft-objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(gpufft-objects PRIVATE GPUFFT_VERSION="${PROJECT_VERSION}")
# Lets loops that select between floats vectorize. NaN and Inf keep their meaning.
target_compile_options(gpufft-objects PRIVATE -fno-trapping-math -fno-math-errno)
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

if(GPUFFT_HAS_CUDA)
    file(GLOB sources CONFIGURE_DEPENDS backends/cuda/*.c backends/cuda/*.cu)
    add_library(gpufft-cuda MODULE ${sources})
    target_include_directories(gpufft-cuda PRIVATE ${PROJECT_SOURCE_DIR}/include .)
    target_link_libraries(gpufft-cuda PRIVATE CUDA::cudart CUDA::cufft ${CMAKE_DL_LIBS})
    # The back-end table is private, so the plug-in fits only this version of the library.
    set_target_properties(gpufft-cuda PROPERTIES OUTPUT_NAME gpufft-cuda-${PROJECT_VERSION}
                                                 INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR}")
    target_compile_definitions(gpufft-objects
        PRIVATE GPUFFT_CUDA_PLUGIN="libgpufft-cuda-${PROJECT_VERSION}.so")
    add_dependencies(gpufft gpufft-cuda)
    install(TARGETS gpufft-cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

if(GPUFFT_HAS_SOAPYSDR)
    file(GLOB sources CONFIGURE_DEPENDS io/soapy/*.c)
    add_library(gpufft-soapy MODULE ${sources})
    target_include_directories(gpufft-soapy PRIVATE ${PROJECT_SOURCE_DIR}/include .)
    target_link_libraries(gpufft-soapy PRIVATE PkgConfig::SOAPYSDR ${CMAKE_DL_LIBS} m)
    # As for CUDA, the plug-in fits only this version of the library.
    set_target_properties(gpufft-soapy PROPERTIES OUTPUT_NAME gpufft-soapy-${PROJECT_VERSION})
    target_compile_definitions(gpufft-objects
        PRIVATE GPUFFT_SOAPY_PLUGIN="libgpufft-soapy-${PROJECT_VERSION}.so")
    add_dependencies(gpufft gpufft-soapy)
    install(TARGETS gpufft-soapy LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
