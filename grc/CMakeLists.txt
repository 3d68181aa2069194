# SPDX-License-Identifier: GPL-3.0-or-later
file(GLOB blocks CONFIGURE_DEPENDS *.yml)
install(FILES ${blocks} DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/grc/blocks)

if(GPUFFT_HAS_PYTHON)
    set(generator ${CMAKE_CURRENT_SOURCE_DIR}/generate.py)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/blocks)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator})
    execute_process(COMMAND ${Python_EXECUTABLE} ${generator} ${generated}
                    COMMAND_ERROR_IS_FATAL ANY)
    install(DIRECTORY ${generated} DESTINATION ${CMAKE_INSTALL_DATADIR}/gnuradio/grc)
endif()
