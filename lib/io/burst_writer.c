/* SPDX-License-Identifier: GPL-3.0-or-later */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for renameat2. */
#include <gpufft/burst_writer.h>

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/file.h"
#include "io/sigmf_text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, STEM_BYTES = 128, NAME_BYTES = STEM_BYTES + 32 };
enum { DATA, META, PARTS };
enum { MOST_ATTEMPTS = 4 };

/* SigMF allows no more. */
#define MOST_HZ 1e12

static const char *const extensions[PARTS] = {".sigmf-data", ".sigmf-meta"};

struct gpufft_burst_writer {
    char *path;
    DIR *folder; /* What `path` named when it was last looked at, or NULL. */
    uint64_t max_bytes, used_bytes;
    gpufft_time measured_at;
    sigmf_text global, meta;
    char name[NAME_BYTES];
};

typedef struct {
    const void *content;
    size_t bytes;
    char hidden[NAME_BYTES]; /* Its name while it is written, or "". */
} part;

static uint64_t on_disk(uint64_t bytes)
{
    return divide_up(bytes, BLOCK_BYTES) * BLOCK_BYTES;
}

static void measure(gpufft_burst_writer *writer)
{
    writer->used_bytes = 0;
    rewinddir(writer->folder);
    /* NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads this DIR. */
    for (const struct dirent *entry = NULL; (entry = readdir(writer->folder));) {
        struct stat status;
        if (fnmatch("*.sigmf-*", entry->d_name, 0) == 0 &&
            fstatat(dirfd(writer->folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            writer->used_bytes += on_disk((uint64_t)status.st_size);
    }
    writer->measured_at = gpufft_time_now();
}

static bool fits(gpufft_burst_writer *writer, uint64_t bytes)
{
    if (!writer->max_bytes)
        return true;
    if (writer->used_bytes + bytes > writer->max_bytes &&
        fabs(gpufft_time_between(writer->measured_at, gpufft_time_now())) >= 1)
        measure(writer);
    return writer->used_bytes + bytes <= writer->max_bytes;
}

static bool has_folder(const gpufft_burst_writer *writer)
{
    return writer->folder && gpufft_is_open_as(writer->path, dirfd(writer->folder));
}

static gpufft_status open_folder(gpufft_burst_writer *writer)
{
    if (mkdir(writer->path, 0777) != 0 && errno != EEXIST)
        return gpufft_file_error("make the folder", writer->path, errno);
    if (writer->folder)
        (void)closedir(writer->folder);
    writer->folder = opendir(writer->path);
    if (!writer->folder)
        return gpufft_file_error("write into", writer->path, errno);
    if (writer->max_bytes)
        measure(writer);
    return GPUFFT_OK;
}

static gpufft_status begin(gpufft_burst_writer *writer, const gpufft_burst_writer_config *config)
{
    REQUIRE(config->folder && *config->folder, "folder must not be empty");
    TRY(gpufft_absolute_path(&writer->path, config->folder));
    TRY(gpufft_text_open(&writer->global));
    TRY(gpufft_text_open(&writer->meta));
    gpufft_text_put_global(&writer->global,
                           &(gpufft_annotation_log_config){.description = config->description});
    TRY(gpufft_text_finish(&writer->global));

    writer->max_bytes = config->max_bytes;
    TRY(open_folder(writer));
    if (access(writer->path, W_OK | X_OK) != 0)
        return gpufft_file_error("write into", writer->path, errno);
    return GPUFFT_OK;
}

gpufft_status gpufft_burst_writer_create(gpufft_burst_writer **writer,
                                         const gpufft_burst_writer_config *config)
{
    CREATE_ON_HOST(writer, begin, gpufft_burst_writer_destroy, config);
}

void gpufft_burst_writer_destroy(gpufft_burst_writer *writer)
{
    if (!writer)
        return;
    if (writer->folder)
        (void)closedir(writer->folder);
    gpufft_text_close(&writer->global);
    gpufft_text_close(&writer->meta);
    free(writer->path);
    free(writer);
}

static gpufft_status describe(gpufft_burst_writer *writer, const gpufft_event *event,
                              const char *unit, const gpufft_burst *burst)
{
    const uint64_t lead = event->span.sample_start - burst->first_sample;
    const double lead_s = (double)lead / (double)burst->decimation / burst->sample_rate_hz;
    const uint64_t start = min_size(lead / burst->decimation, burst->sample_count);
    const uint64_t end = divide_up(lead + event->span.sample_count, burst->decimation);
    gpufft_event within = *event;
    within.span.sample_count = min_size(end, burst->sample_count) - start;

    sigmf_text *text = &writer->meta;
    gpufft_text_clear(text);
    gpufft_text_put(text, "{\n  \"global\": {\"core:version\": \"1.2.0\"");
    gpufft_text_put_number(text, "core:sample_rate", burst->sample_rate_hz);
    gpufft_text_put(text, "%s},\n  \"captures\": [{\"core:sample_start\": 0", writer->global.data);
    gpufft_text_put_number(text, "core:frequency", burst->center_freq_hz);
    if (event->span.time_known)
        gpufft_text_put_datetime(text, "core:datetime", gpufft_time_add(event->span.time, -lead_s));
    gpufft_text_put(text, ", \"gpufft:first_sample\": %" PRIu64 ", \"gpufft:decimation\": %zu",
                    burst->first_sample, burst->decimation);
    gpufft_text_put(text, "}],\n  \"annotations\": [{\"core:sample_start\": %" PRIu64, start);
    gpufft_text_put_event(text, &within, unit);
    gpufft_text_put(text, "}]\n}\n");
    return gpufft_text_finish(text);
}

/* Decoders such as rtl_433 read the centre and the rate from a name of this form. */
static void choose_stem(char *stem, const gpufft_span *span, const gpufft_burst *burst)
{
    const time_t seconds = (time_t)span->time.seconds;
    struct tm utc;
    size_t length = 0;
    if (span->time_known && gmtime_r(&seconds, &utc)) {
        length = strftime(stem, STEM_BYTES, "%Y%m%dT%H%M%S", &utc);
        length += (size_t)snprintf(stem + length, STEM_BYTES - length, ".%06dZ",
                                   (int)fmin(span->time.fraction * 1e6, 999999));
    } else {
        length = (size_t)snprintf(stem, STEM_BYTES, "%012" PRIu64, span->sample_start);
    }
    (void)snprintf(stem + length, STEM_BYTES - length, "_%lldHz_%lldsps",
                   llround(burst->center_freq_hz), llround(burst->sample_rate_hz));
}

/* These give 0, or the errno. */

static int write_hidden(int folder, part *file)
{
    int descriptor = -1;
    for (unsigned attempt = 0; descriptor < 0; attempt++) {
        (void)snprintf(file->hidden, NAME_BYTES, ".gpufft-%d-%u.part", (int)getpid(), attempt);
        descriptor = openat(folder, file->hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor < 0 && errno != EEXIST) {
            file->hidden[0] = '\0';
            return errno;
        }
    }
    int cause = 0;
    for (size_t done = 0; done < file->bytes && !cause;) {
        const ssize_t bytes =
            write(descriptor, (const char *)file->content + done, file->bytes - done);
        done += bytes > 0 ? (size_t)bytes : 0;
        cause = bytes < 0 && errno != EINTR ? errno : 0;
    }
    return close(descriptor) != 0 && !cause ? errno : cause;
}

static int move(int folder, const char *from, const char *to)
{
    if (renameat2(folder, from, folder, to, RENAME_NOREPLACE) == 0)
        return 0;
    /* Network file systems lack that flag, but a link never replaces a file either. */
    if (errno != EINVAL || linkat(folder, from, folder, to, 0) != 0)
        return errno;
    (void)unlinkat(folder, from, 0);
    return 0;
}

static int reveal(int folder, const part *files, const char *name)
{
    char names[PARTS][NAME_MAX];
    for (size_t i = 0; i < PARTS; i++)
        (void)snprintf(names[i], NAME_MAX, "%s%s", name, extensions[i]);
    if (faccessat(folder, names[META], F_OK, 0) == 0)
        return EEXIST;
    int cause = move(folder, files[DATA].hidden, names[DATA]);
    if (!cause && (cause = move(folder, files[META].hidden, names[META])))
        (void)renameat(folder, names[DATA], folder, files[DATA].hidden);
    return cause;
}

static int save(gpufft_burst_writer *writer, part *files, const char *stem)
{
    const int folder = dirfd(writer->folder);
    int cause = 0;
    for (size_t i = 0; i < PARTS && !cause; i++)
        cause = write_hidden(folder, &files[i]);
    (void)snprintf(writer->name, NAME_BYTES, "%s", stem);
    for (unsigned copy = 2; !cause && (cause = reveal(folder, files, writer->name)) == EEXIST;
         copy++, cause = 0)
        (void)snprintf(writer->name, NAME_BYTES, "%s_%u", stem, copy);
    for (size_t i = 0; i < PARTS; i++) {
        if (cause && files[i].hidden[0])
            (void)unlinkat(folder, files[i].hidden, 0);
        files[i].hidden[0] = '\0';
    }
    return cause;
}

gpufft_status gpufft_burst_writer_write(gpufft_burst_writer *writer, const gpufft_event *event,
                                        const char *unit, const gpufft_burst *burst,
                                        const float *samples, const char **name)
{
    REQUIRE(writer && event && burst && samples && name, "only unit may be NULL");
    *name = NULL;
    REQUIRE(burst->sample_count >= 1 && burst->sample_count <= SIZE_MAX / 16 &&
                burst->decimation >= 1 && burst->first_sample <= event->span.sample_start,
            "a burst needs samples, a decimation, and a first sample no later than its event's");
    REQUIRE(burst->sample_rate_hz > 0 && burst->sample_rate_hz <= MOST_HZ &&
                fabs(burst->center_freq_hz) <= MOST_HZ,
            "a burst needs a rate above 0 and a centre, each at most %g Hz", MOST_HZ);
    TRY(describe(writer, event, unit, burst));
    part files[PARTS] = {{samples, burst->sample_count * 2 * sizeof *samples, ""},
                         {writer->meta.data, strlen(writer->meta.data), ""}};
    const uint64_t bytes = on_disk(files[DATA].bytes) + on_disk(files[META].bytes);
    char stem[STEM_BYTES];
    choose_stem(stem, &event->span, burst);

    /* The folder may be moved or removed even while a burst is written into it. */
    int cause = 0;
    for (int attempt = 1; attempt <= MOST_ATTEMPTS; attempt++) {
        if (!has_folder(writer)) {
            gpufft_make_parents(writer->path);
            const gpufft_status status = open_folder(writer);
            if (status != GPUFFT_OK && attempt < MOST_ATTEMPTS)
                continue;
            TRY(status);
        }
        if (!fits(writer, bytes))
            return GPUFFT_OK;
        cause = save(writer, files, stem);
        if (cause != ENOENT && has_folder(writer))
            break;
    }
    if (cause)
        return gpufft_file_error("write into", writer->path, cause);
    writer->used_bytes += bytes;
    *name = writer->name;
    return GPUFFT_OK;
}
