/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef GPUFFT_BLOCKS_SINKS_ANNOTATION_FILE_H
#define GPUFFT_BLOCKS_SINKS_ANNOTATION_FILE_H

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace gr::gpufft
{

struct annotation {
    uint64_t sample_start;
    std::string members; /**< JSON on one line, each member after a comma. */
};

/**
 * A SigMF metadata file that is whole whenever the process dies, at a cost that does not grow.
 *
 * SigMF wants annotations in the order of their starts, so a long event goes in before others, and
 * no write in place does that in one step. Instead a spare copy is brought up to date, from the
 * first line that differs, and the two files trade names.
 */
class annotation_file
{
public:
    /** `sections` is the JSON of the document's other members. */
    annotation_file(const std::string &path, bool overwrite, const std::string &sections);
    annotation_file(const annotation_file &) = delete;
    annotation_file(annotation_file &&) = delete;
    annotation_file &operator=(const annotation_file &) = delete;
    annotation_file &operator=(annotation_file &&) = delete;
    ~annotation_file() { remove_spare(); }

    /** If it throws, the file is as it was. */
    void add(std::vector<annotation> annotations, const std::string &sections);

    /** The next add() then copies the whole file. */
    void remove_spare();

private:
    struct closer {
        void operator()(std::FILE *file) const { (void)std::fclose(file); }
    };
    using stream = std::unique_ptr<std::FILE, closer>;

    void require(bool success) const;
    void write(std::FILE *file, const std::string &text) const;
    void finish(std::FILE *file, const std::string &sections) const;
    std::string read_line() const;
    off_t line_before(uint64_t sample_start) const;
    void make_spare();
    void trade_names();

    std::filesystem::path d_path;
    std::filesystem::path d_spare_path;
    stream d_live;
    stream d_spare;
    off_t d_end = 0;    /**< Of the live file's annotations. */
    off_t d_shared = 0; /**< The files are alike up to here, where a line starts. */
};

} // namespace gr::gpufft

#endif
