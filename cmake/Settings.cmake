# SPDX-License-Identifier: GPL-3.0-or-later
# Compiler and linker settings for every target.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(CMAKE_INSTALL_RPATH "$ORIGIN")

add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_XOPEN_SOURCE=700>)
# Entries of the back-end table, and the scheduler's calls, take arguments that not all need.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wno-unused-parameter>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wpedantic;-Wmissing-prototypes>")
# CUDA 12 still builds for the GPUs that 13 has dropped, but warns of them.
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets>)
if(GPUFFT_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>
                        $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
endif()
if(GPUFFT_SANITIZE)
    set(sanitize -fsanitize=${GPUFFT_SANITIZE} -fno-sanitize-recover=all -g)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitize}>")
    add_link_options(${sanitize})
endif()

# The blocks and the bindings touch no sample, and build much faster when optimized less.
# Read as one file, a target's sources pay for their heavy headers once.
function(gpufft_glue target)
    if(GPUFFT_QUICK_GLUE)
        target_compile_options(${target} PRIVATE -O0 -g1 -U_FORTIFY_SOURCE)
        set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    else()
        target_compile_options(${target} PRIVATE -O1)
    endif()
endfunction()
