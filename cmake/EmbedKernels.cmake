# SPDX-License-Identifier: GPL-3.0-or-later
# A script that makes one text of the OpenCL entry and the kernels, for the driver to compile.
# It reads the project in ROOT, and writes the text as OUTPUT.cl and as an array in OUTPUT.c.

function(expand file result)
    file(READ ${ROOT}/lib/${file} text)
    string(REGEX MATCHALL "#include \"[^\"]+\"" lines "${text}")
    foreach(line IN LISTS lines)
        string(REGEX REPLACE ".*\"(.+)\"" "\\1" name "${line}")
        get_property(seen GLOBAL PROPERTY seen_${name} SET)
        set_property(GLOBAL PROPERTY seen_${name} TRUE)
        set(included "")
        if(NOT seen)
            expand(${name} included)
        endif()
        string(REPLACE "${line}" "${included}" text "${text}")
    endforeach()
    set(${result} "${text}" PARENT_SCOPE)
endfunction()

# OpenCL C cannot read the public headers, so their enums and limits are taken from them.
set(source "")
foreach(header elementwise filter periodogram row stream stream_fft synthesizer transform unpacker)
    file(READ ${ROOT}/include/gpufft/${header}.h text)
    string(REPLACE ";" "@" text "${text}")
    string(REGEX MATCHALL "\ntypedef enum {[^}]*}[^\n]*|\n#define GPUFFT_(MAX|FLOOR)_[^\n]*" found
                          "${text}")
    list(JOIN found "" found)
    string(REPLACE "@" ";" found "${found}")
    string(APPEND source "${found}\n")
endforeach()
expand(backends/opencl/entry.cl kernels)
file(WRITE ${OUTPUT}.cl "${source}${kernels}")

file(READ ${OUTPUT}.cl digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE ${OUTPUT}.c "const unsigned char gpufft_opencl_source[] = {${bytes}0};\n")
