/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "blocks/sinks/annotation_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

namespace gr::gpufft
{
namespace
{

/* One annotation a line. Its comma comes first, so that adding a line changes none before it. */
constexpr std::string_view opening = "{\n  \"annotations\": [\n";
constexpr std::string_view line_start = "  , {\"core:sample_start\": ";
constexpr size_t comma_column = line_start.find(',');
constexpr auto first_line = static_cast<off_t>(opening.size());

uint64_t start_of(const std::string &line)
{
    return std::stoull(line.substr(line_start.size()));
}

} // namespace

annotation_file::annotation_file(const std::string &path, bool overwrite,
                                 const std::string &sections)
    : d_path(path), d_end(first_line)
{
    if (path.empty())
        throw std::invalid_argument("path must not be empty");
    d_live.reset(std::fopen(path.c_str(), overwrite ? "w+e" : "w+xe"));
    if (!d_live && errno == EEXIST)
        throw std::runtime_error(path + " exists: set overwrite, or give another path");
    require(d_live != nullptr);
    write(d_live.get(), std::string(opening));
    finish(d_live.get(), sections);
    if (!std::filesystem::is_regular_file(d_path))
        throw std::invalid_argument("path must be a regular file, and " + path + " is not");

    /* Names are traded behind any link, and whatever the working directory becomes. */
    d_path = std::filesystem::canonical(d_path);
    d_spare_path = d_path.parent_path() / ("." + d_path.filename().string() + ".spare");
    make_spare();
    remove_spare();
}

void annotation_file::require(bool success) const
{
    if (!success)
        throw std::system_error(errno, std::generic_category(), "cannot write " + d_path.string());
}

void annotation_file::write(std::FILE *file, const std::string &text) const
{
    require(std::fwrite(text.data(), 1, text.size(), file) == text.size());
}

void annotation_file::finish(std::FILE *file, const std::string &sections) const
{
    write(file, "  ],\n" + sections + "\n}\n");
    require(std::fflush(file) == 0);
}

std::string annotation_file::read_line() const
{
    std::string line;
    std::array<char, 512> part{};
    while (line.empty() || line.back() != '\n') {
        if (!std::fgets(part.data(), part.size(), d_live.get()))
            throw std::runtime_error(d_path.string() + " was cut short by another program");
        line += part.data();
    }
    return line;
}

/* A line, no later than d_shared, before which no annotation starts after `sample_start`. */
off_t annotation_file::line_before(uint64_t sample_start) const
{
    for (off_t back = 4096; d_shared - back > first_line; back *= 2) {
        require(fseeko(d_live.get(), d_shared - back, SEEK_SET) == 0);
        read_line();
        const off_t offset = ftello(d_live.get());
        if (offset < d_shared && start_of(read_line()) <= sample_start)
            return offset;
    }
    return first_line;
}

void annotation_file::make_spare()
{
    (void)unlink(d_spare_path.c_str());
    d_spare.reset(std::fopen(d_spare_path.c_str(), "w+xe"));
    require(d_spare != nullptr);
    /* Not every file system has permissions. */
    std::error_code ignored;
    std::filesystem::permissions(d_spare_path,
                                 std::filesystem::status(d_path, ignored).permissions(), ignored);
    write(d_spare.get(), std::string(opening));
    d_shared = first_line;
}

void annotation_file::remove_spare()
{
    if (d_spare)
        (void)unlink(d_spare_path.c_str());
    d_spare.reset();
}

void annotation_file::trade_names()
{
    if (renameat2(AT_FDCWD, d_spare_path.c_str(), AT_FDCWD, d_path.c_str(), RENAME_EXCHANGE) == 0) {
        std::swap(d_live, d_spare);
        return;
    }
    /* Network file systems cannot trade names, and there each add() copies the whole file. */
    require(std::rename(d_spare_path.c_str(), d_path.c_str()) == 0);
    d_live = std::move(d_spare);
}

void annotation_file::add(std::vector<annotation> annotations, const std::string &sections)
{
    if (annotations.empty())
        return;
    std::stable_sort(annotations.begin(), annotations.end(),
                     [](const auto &a, const auto &b) { return a.sample_start < b.sample_start; });
    if (!d_spare)
        make_spare();

    off_t read = line_before(annotations.front().sample_start);
    off_t written = read;
    require(fseeko(d_live.get(), read, SEEK_SET) == 0 &&
            fseeko(d_spare.get(), read, SEEK_SET) == 0);
    const auto put = [&](std::string line) {
        line[comma_column] = written == first_line ? ' ' : ',';
        write(d_spare.get(), line);
        written += static_cast<off_t>(line.size());
    };
    auto next = annotations.begin();
    const auto put_new_before = [&](uint64_t sample_start) {
        for (; next != annotations.end() && next->sample_start < sample_start; ++next) {
            if (next == annotations.begin())
                d_shared = written;
            put(std::string(line_start) + std::to_string(next->sample_start) + next->members +
                "}\n");
        }
    };
    while (read < d_end) {
        const std::string line = read_line();
        read += static_cast<off_t>(line.size());
        put_new_before(start_of(line));
        put(line);
    }
    put_new_before(UINT64_MAX);

    finish(d_spare.get(), sections);
    const int descriptor = fileno(d_spare.get());
    /* Without the sync, a power cut could leave the name on a file that was never written. */
    require(ftruncate(descriptor, ftello(d_spare.get())) == 0 && fdatasync(descriptor) == 0);
    trade_names();
    d_end = written;
}

} // namespace gr::gpufft
