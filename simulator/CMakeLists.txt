# SPDX-License-Identifier: GPL-3.0-or-later

# It lies outside SoapySDR's folders, so that no other program takes it for a radio.
add_library(gpufft-simulator MODULE air.cc driver.cc habits.cc link.cc)
target_link_libraries(gpufft-simulator PRIVATE PkgConfig::SOAPYSDR)
# It must keep up with the clock in every kind of build.
target_compile_options(gpufft-simulator PRIVATE -O2 -fno-sanitize=all)
install(TARGETS gpufft-simulator LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
