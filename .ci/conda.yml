# SPDX-License-Identifier: GPL-3.0-or-later
# What ./dev conda needs to test the blocks on the newest GNU Radio: no CUDA and no Qt.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gnuradio-core=3.10.12
  - gnuradio-zeromq
  - c-compiler
  - cxx-compiler
  - pkg-config
  - fftw
  - volk
  - soapysdr
  - gmp
  - libboost-devel
  - pybind11
  - numpy
  - scipy
  - pip
  - pytest
  - pytest-xdist
