# SPDX-License-Identifier: GPL-3.0-or-later
# Run by CPack on the staged files: adds the packages of the libraries that they link.
# CPACK_DEBIAN_PACKAGE_SHLIBDEPS cannot leave out the CUDA plug-ins, whose libraries are optional.

file(GLOB_RECURSE binaries ${CPACK_TEMPORARY_DIRECTORY}/*.so)
list(FILTER binaries EXCLUDE REGEX "cuda[^/]*$")

# dpkg-shlibdeps wants a source package around it, and a DEBIAN folder to mark the package's root.
file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "")
file(MAKE_DIRECTORY ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)
execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info --warnings=0 ${binaries}
                WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY}
                OUTPUT_VARIABLE depends OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${CPACK_TEMPORARY_DIRECTORY}/DEBIAN)

string(REPLACE "shlibs:Depends=" "" depends "${depends}")
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS ${depends} ${CPACK_DEBIAN_PACKAGE_DEPENDS})
