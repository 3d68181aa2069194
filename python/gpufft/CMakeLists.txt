# SPDX-License-Identifier: GPL-3.0-or-later

file(GLOB sources CONFIGURE_DEPENDS bindings/core/*.cc)
gpufft_python_module(_core . ${sources})
target_link_libraries(_core PRIVATE gpufft)
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/lib)

file(GLOB sources CONFIGURE_DEPENDS bindings/blocks/*.cc)
file(GLOB described ${PROJECT_BINARY_DIR}/descriptions/bindings/*.cc)
gpufft_python_module(_blocks . ${sources} ${described})
target_link_libraries(_blocks PRIVATE gnuradio-gpufft gpufft)
target_include_directories(_blocks PRIVATE . ${PROJECT_SOURCE_DIR}/lib)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     *.py *.pyi py.typed _web/static/*)
list(REMOVE_ITEM files _blocks.pyi) # descriptions/ writes it, with its blocks added.
gpufft_python_files(. ${CMAKE_CURRENT_SOURCE_DIR} ${files})

configure_file(gpufft.in ${PROJECT_BINARY_DIR}/bin/gpufft @ONLY
               FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/gpufft TYPE BIN)

configure_file(gpufft-watch@.service.in gpufft-watch@.service @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gpufft-watch@.service DESTINATION lib/systemd/system)
