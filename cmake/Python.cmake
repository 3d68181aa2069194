# SPDX-License-Identifier: GPL-3.0-or-later
# Finds GNU Radio's Python, and builds the package under <build>/python as it will be installed.

# Destinations may hold "/./".
if(POLICY CMP0177)
    cmake_policy(SET CMP0177 NEW)
endif()

function(gpufft_imports_gnuradio result candidate)
    execute_process(COMMAND ${candidate} -c "import gnuradio.gr"
                    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()

# The first python3 on PATH is often not the one that GNU Radio was built for.
if(NOT Python_EXECUTABLE)
    string(REPLACE ":" ";" folders "$ENV{PATH}:/usr/bin")
    foreach(folder IN LISTS folders)
        set(usable TRUE)
        gpufft_imports_gnuradio(usable ${folder}/python3)
        if(usable)
            set(Python_EXECUTABLE ${folder}/python3 CACHE FILEPATH "The Python of GNU Radio")
            break()
        endif()
    endforeach()
endif()
if(NOT Python_EXECUTABLE)
    message(FATAL_ERROR "No python3 on PATH imports gnuradio: set Python_EXECUTABLE")
endif()
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 REQUIRED CONFIG)

# conda-forge's GNU Radio blanks pybind11's ABI tags. Only modules that match it see its classes.
file(READ ${Gnuradio_DIR}/GrPybind.cmake gr_pybind)
string(REGEX MATCHALL [[PYBIND11_[A-Z_]+=""]] blank_tags "${gr_pybind}")
list(REMOVE_DUPLICATES blank_tags)
target_compile_definitions(pybind11::pybind11_headers INTERFACE ${blank_tags})

if(NOT GR_PYTHON_DIR)
    # A folder under the prefix that this Python searches, or else where one would be.
    execute_process(
        COMMAND ${Python_EXECUTABLE} -c [[
import os, site, sys
found = [os.path.relpath(path, sys.argv[1]) for path in site.getsitepackages()]
found = [path for path in found if path.startswith("lib")]
print(found[0] if found else "lib/python%d.%d/site-packages" % sys.version_info[:2])]]
                ${CMAKE_INSTALL_PREFIX}
        OUTPUT_VARIABLE GR_PYTHON_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()

set(GPUFFT_PYTHON_BUILD_DIR ${PROJECT_BINARY_DIR}/python/gnuradio/gpufft)

# An extension module in gnuradio/gpufft/<folder>, named as its target.
function(gpufft_python_module target folder)
    Python_add_library(${target} MODULE WITH_SOABI ${ARGN})
    target_link_libraries(${target} PRIVATE pybind11::headers)
    gpufft_glue(${target})
    set(destination ${GR_PYTHON_DIR}/gnuradio/gpufft/${folder})
    cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} NORMALIZE
               OUTPUT_VARIABLE absolute)
    file(RELATIVE_PATH to_libraries ${absolute} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(${target} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${GPUFFT_PYTHON_BUILD_DIR}/${folder}
        INSTALL_RPATH "$ORIGIN/${to_libraries};$ORIGIN")
    install(TARGETS ${target} LIBRARY DESTINATION ${destination})
endfunction()

# Python files, named relative to <source>, in gnuradio/gpufft/<folder>.
function(gpufft_python_files folder source)
    foreach(name IN LISTS ARGN)
        cmake_path(GET name PARENT_PATH parent)
        file(MAKE_DIRECTORY ${GPUFFT_PYTHON_BUILD_DIR}/${folder}/${parent})
        file(CREATE_LINK ${source}/${name} ${GPUFFT_PYTHON_BUILD_DIR}/${folder}/${name} SYMBOLIC)
        install(FILES ${source}/${name}
                DESTINATION ${GR_PYTHON_DIR}/gnuradio/gpufft/${folder}/${parent})
    endforeach()
endfunction()
