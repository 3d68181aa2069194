/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "dsp/strides.h"

#include "base/arithmetic.h"
#include "runtime/launch.h"

/* The CPU takes longer to begin a line than to copy this many words. */
enum { SHORT_LINE_WORDS = 8 };

static gpufft_pick_params transposed(gpufft_pick_params p)
{
    return (gpufft_pick_params){.lines = p.columns,
                                .columns = p.lines,
                                .word_bytes = p.word_bytes,
                                .from_line = p.from_column,
                                .from_column = p.from_line,
                                .to_line = p.to_column,
                                .to_column = p.to_line};
}

gpufft_status gpufft_copy_strides(const gpufft_chunk *chunk, gpufft_strides copy)
{
    if (copy.count == 0 || copy.bytes == 0)
        return GPUFFT_OK;
    const size_t repeats = max_size(copy.repeats, 1);
    if (repeats == 1 &&
        (copy.count == 1 || (copy.from_step == copy.bytes && copy.to_step == copy.bytes)))
        return chunk->backend->copy(chunk->queue, copy.to, copy.from, copy.count * copy.bytes);

    const uintptr_t boundaries = (uintptr_t)copy.from | (uintptr_t)copy.to | copy.bytes |
                                 copy.from_step | copy.to_step | sizeof(uint64_t);
    const size_t word = boundaries & -boundaries;
    gpufft_pick_params pick = {.lines = copy.count * repeats,
                               .columns = copy.bytes / word,
                               .word_bytes = word,
                               .from_line = copy.from_step / word,
                               .from_column = 1,
                               .to_line = copy.to_step / word,
                               .to_column = 1,
                               .repeats = repeats};
    /* One word's copies make a line. */
    if (pick.columns == 1) {
        pick.lines = copy.count;
        pick.columns = repeats;
        pick.from_column = pick.repeats = 0;
        pick.to_column = pick.to_line;
        pick.to_line *= repeats;
    }
    const size_t short_words = chunk->device->capabilities.many_threads ? 1 : SHORT_LINE_WORDS;
    if (pick.repeats <= 1 && pick.columns <= short_words)
        pick = transposed(pick);
    const gpufft_pick_buffers buffers = {.input = copy.from, .output = copy.to};
    return LAUNCH(chunk, gpufft_pick, pick, buffers);
}
