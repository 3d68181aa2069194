# SPDX-License-Identifier: GPL-3.0-or-later
help: Twins of the blocks of gr::blocks that switch a stream, or its tags, on and off.
twins:

- name: copy
  kind: Shape
  help: >-
    Passes up to 32 streams while it is enabled, and else drops their items. A bool on "en" also
    switches it.
  make: [size_t itemsize]
  methods:
    void set_enabled(bool enable):
    bool enabled() const:
  mechanism: copy_impl
  companion:
  - id: gpufft_blocks_copy
    label: Copy
    help: Passes items while it is enabled, and else drops them. A bool on "en" also switches it.
    parameters:
    - any_type
    - {id: enabled, label: Enabled, dtype: bool, default: 'True', options: ['True', 'False'],
       option_labels: [Enabled, Disabled]}
    - vlen
    - {id: showports, label: Show Msg Ports, dtype: bool, default: 'False', hide: part}
    inputs: [{}, {domain: message, id: en, optional: true, hide: '${not showports}'}]
    call: copy(${type.size} * ${vlen})
    then: ['set_enabled(${enabled})']
    callbacks: ['set_enabled(${enabled})']

- name: tag_gate
  kind: Shape
  help: Passes every item, and drops their tags unless `propagate_tags` is set.
  make: [size_t item_size, bool propagate_tags = false]
  methods:
    void set_propagation(bool propagate_tags):
    void set_single_key(const std::string &single_key): Unless it is empty, only such tags are dropped.
    std::string single_key() const:
  mechanism: tag_gate_impl
  companion:
  - id: gpufft_blocks_tag_gate
    label: Tag Gate
    parameters:
    - any_type
    - vlen
    - {id: propagate_tags, label: Propagate Tags, dtype: enum, default: 'False',
       options: ['True', 'False'], option_labels: ['Yes', 'No']}
    - {id: single_key, label: Single Key, dtype: string, default: '""'}
    call: tag_gate(${type.size} * ${vlen}, ${propagate_tags})
    then: ['set_single_key(${single_key})']
    callbacks: ['self.${id}.set_single_key(${single_key})']

- name: stream_to_tagged_stream
  kind: Shape
  help: Passes every item, and tags the first of each `packet_len` with that number.
  make: [size_t itemsize, unsigned vlen, unsigned packet_len, const std::string &len_tag_key]
  methods:
    void set_packet_len(unsigned packet_len): The distance between the tags.
    void set_packet_len_pmt(unsigned packet_len): Their value.
  mechanism: stream_to_tagged_stream_impl
  companion:
  - id: gpufft_blocks_stream_to_tagged_stream
    label: Stream to Tagged Stream
    parameters:
    - any_type
    - vlen
    - {id: packet_len, label: Packet Length, dtype: int}
    - {id: len_tag_key, label: Length Tag Key, dtype: string, default: '"packet_len"'}
    call: stream_to_tagged_stream(${type.size}, ${vlen}, ${packet_len}, ${len_tag_key})
    callbacks: ['set_packet_len(${packet_len})', 'set_packet_len_pmt(${packet_len})']
