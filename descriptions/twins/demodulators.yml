# SPDX-License-Identifier: GPL-3.0-or-later
composites:

- names: [wfm_rcv]
  kind: Demodulators
  help: Gives the mono audio of broadcast FM.
  companion:
  - id: gpufft_analog_wfm_rcv
    label: WBFM Receive
    parameters:
    - {id: quad_rate, label: Quadrature Rate, dtype: real}
    - {id: audio_decimation, label: Audio Decimation, dtype: int}
    - {id: deemph_tau, label: Tau, dtype: real, default: '75e-6'}
    inputs: &samples [{dtype: complex}]
    outputs: &audio [{dtype: float}]
    imports: &imports [from gnuradio import analog]
    call: wfm_rcv(${quad_rate}, ${audio_decimation}, ${deemph_tau})
    rate: 1 / audio_decimation
    work: '77'
    lacks: {deemph_tau * quad_rate / audio_decimation < 0.64: &longer needs a tau of at least 0.64 samples}

- names: [nbfm_rx]
  kind: Demodulators
  help: Gives the speech of narrow FM. `quad_rate` must be a multiple of `audio_rate`.
  companion:
  - id: gpufft_analog_nbfm_rx
    label: NBFM Receive
    parameters:
    - {id: audio_rate, label: Audio Rate, dtype: int}
    - {id: quad_rate, label: Quadrature Rate, dtype: int}
    - &tau {id: tau, label: Tau, dtype: real, default: '75e-6'}
    - {id: max_dev, label: Max Deviation, dtype: real, default: '5e3'}
    inputs: *samples
    outputs: *audio
    asserts: [quad_rate % audio_rate == 0]
    imports: *imports
    call: nbfm_rx(${audio_rate}, ${quad_rate}, ${tau}, ${max_dev})
    callbacks: ['set_max_deviation(${max_dev})']
    rate: audio_rate / quad_rate
    work: audio_rate / 200
    lacks: {tau * quad_rate < 0.64: *longer}

- names: [fm_demod_cf]
  kind: Demodulators
  help: Gives the audio of FM. A `tau` of 0 is no de-emphasis.
  companion:
  - id: gpufft_analog_fm_demod_cf
    label: FM Demod
    parameters:
    - &rate {id: chan_rate, label: Channel Rate, dtype: real}
    - &decimation {id: audio_decim, label: Audio Decimation, dtype: int}
    - {id: deviation, label: Deviation, dtype: real, default: '75000'}
    - &pass {id: audio_pass, label: Audio Pass, dtype: real, default: '15000'}
    - &stop {id: audio_stop, label: Audio Stop, dtype: real, default: '16000'}
    - {id: gain, label: Gain, dtype: real, default: '1.0'}
    - *tau
    inputs: *samples
    outputs: *audio
    imports: *imports
    call: >-
      fm_demod_cf(${chan_rate}, ${audio_decim}, ${deviation}, ${audio_pass}, ${audio_stop}, ${gain},
      ${tau})
    rate: 1 / audio_decim
    work: &equiripple 2.7 * chan_rate / (audio_stop - audio_pass) / audio_decim
    lacks: {0 < tau * chan_rate < 0.64: *longer}

- names: [fm_deemph]
  kind: Demodulators
  help: Undoes the boost that an FM transmitter gives to high audio frequencies.
  companion:
  - id: gpufft_analog_fm_deemph
    label: FM Deemphasis
    parameters: [{id: samp_rate, label: Sample Rate, dtype: real}, *tau]
    inputs: *audio
    outputs: *audio
    imports: *imports
    call: fm_deemph(${samp_rate}, ${tau})
    lacks: {tau * samp_rate < 0.64: *longer}

- names: [am_demod_cf]
  kind: Demodulators
  help: Gives the audio of AM whose carrier has an amplitude of 1.
  companion:
  - id: gpufft_analog_am_demod_cf
    label: AM Demod
    parameters: [*rate, *decimation, {<<: *pass, default: '5000'}, {<<: *stop, default: '5500'}]
    inputs: *samples
    outputs: *audio
    asserts: [0 < audio_pass < audio_stop]
    imports: *imports
    call: am_demod_cf(${chan_rate}, ${audio_decim}, ${audio_pass}, ${audio_stop})
    rate: 1 / audio_decim
    work: *equiripple
