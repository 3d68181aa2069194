# SPDX-License-Identifier: GPL-3.0-or-later
"""Sphinx's settings. The source folder is the repository, so that links work there too."""

import sys
from pathlib import Path

from gnuradio import gpufft

sys.path.insert(0, str(Path(__file__).parent))

project = "gr-gpufft"
release = gpufft.__version__

extensions = ["breathe", "myst_parser", "sphinx.ext.autodoc", "pages", "python_api", "complete"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*/*.md"]
exclude_patterns = ["build*", ".*"]
myst_heading_anchors = 3
default_role = "literal"
smartquotes = False

html_theme = "sphinx_rtd_theme"
html_static_path = ["tables.css"]
html_css_files = ["tables.css"]
html_show_copyright = False
html_copy_source = False
toc_object_entries = False

breathe_domain_by_file_pattern = {"*/gnuradio/gpufft/*.h": "cpp", "*include/gpufft/*.h": "c"}
breathe_show_define_initializer = True
breathe_show_include = False

add_module_names = False
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
autodoc_type_aliases = {name: name for name in ("ArrayLike", "DTypeLike", "NDArray")}

# Every reference must lead somewhere, except to a type, which may be another library's.
nitpicky = True
nitpick_ignore_regex = [("(c|cpp):identifier|py:(class|exc)", ".*")]
