# SPDX-License-Identifier: GPL-3.0-or-later
help: The twin of gr::blocks::throttle.
twins:

- name: throttle
  kind: Shape
  manual: twins.md#throttle
  help: >-
    Passes `samples_per_sec` items a second, or as many as rx_rate tags say unless it ignores them.
    It lets at most `maximum_items_per_chunk` go at once, if that is not 0. Its output need not be
    connected.
  make: [size_t itemsize, double samples_per_sec, bool ignore_tags = true,
         unsigned maximum_items_per_chunk = 0]
  methods:
    void set_sample_rate(double rate):
    double sample_rate() const:
    void set_maximum_items_per_chunk(unsigned maximum_items_per_chunk):
    unsigned maximum_items_per_chunk() const:
  mechanism: throttle_impl
  companion:
  - id: gpufft_blocks_throttle
    label: Throttle
    help: &help Paces a flowgraph that has no radio or sound card. The samples stay where they are.
    flags: [throttle]
    parameters:
    - any_type
    - &rate {id: samples_per_second, label: Sample Rate, dtype: real, default: samp_rate}
    - vlen
    - &ignore {id: ignoretag, label: Ignore rx_rate tag, dtype: bool, default: 'True', hide: part}
    outputs: [{optional: true}]
    asserts: [samples_per_second > 0]
    call: throttle(${type.size} * ${vlen}, ${samples_per_second}, ${ignoretag})
    callbacks: ['set_sample_rate(${samples_per_second})']
  - id: gpufft_blocks_throttle2
    label: Throttle with a Limit
    help: *help
    flags: [throttle]
    parameters:
    - any_type
    - *rate
    - vlen
    - *ignore
    - {id: limit, label: Limit, dtype: enum, options: [auto, time, items],
       option_labels: [None, Seconds at once, Items at once]}
    - {id: maximum, label: Maximum, dtype: real, default: '0.1',
       hide: "${'all' if limit == 'auto' else 'none'}"}
    outputs: [{optional: true}]
    asserts: [samples_per_second > 0, "limit == 'auto' or maximum > 0"]
    call: >-
      throttle(${type.size} * ${vlen}, ${samples_per_second}, ${ignoretag},
      ${'0' if limit == 'auto' else 'int(min(max((%s) * (%s), 1), 2**31))'
      % (maximum, samples_per_second if limit == 'time' else 1)})
    callbacks: ['set_sample_rate(${samples_per_second})']
