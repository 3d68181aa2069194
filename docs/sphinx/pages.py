# SPDX-License-Identifier: GPL-3.0-or-later
"""Adds to the plain Markdown pages what only the built manual has.

The README's tables become the table of contents. An API's overview goes on with the declarations
of each header that it links to, and a link to a header leads to those. A description stands for
the header that is generated from it.
"""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

from gnuradio import gpufft
from sphinx.application import Sphinx

GENERATED = Path(gpufft.__file__).parents[3] / "include/gnuradio/gpufft"
# Each language's overview, and its headers' folder under include/.
APIS = {
    "c": ("docs/reference/c-api", "gpufft"),
    "cpp": ("docs/reference/cpp-api", "gnuradio/gpufft"),
}


def run_doxygen(app: Sphinx) -> None:
    settings = Path(app.confdir, "Doxyfile").read_text()
    for language, (_, folder) in APIS.items():
        xml = Path(app.doctreedir, f"doxygen-{language}")
        xml.mkdir(parents=True, exist_ok=True)
        own = f'INPUT = include/{folder}\nXML_OUTPUT = "{xml}"\n'
        own += f'INPUT += "{GENERATED}"\n' if language == "cpp" else ""
        subprocess.run(
            ["doxygen", "-"], input=settings + own, text=True, cwd=app.srcdir, check=True
        )
        app.config.breathe_projects[language] = str(xml)


def contents(readme: str) -> str:
    text = ""
    for caption, table in re.findall(r"^### (.*)\n+((?:\|.*\n)+)", readme, re.M):
        pages = "\n".join(dict.fromkeys(re.findall(r"\]\(([^)#]+)\.md\)", table)))
        text += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"
    return text


def label(language: str, header: str) -> str:
    """In C it is the one that Doxygen links to, where a comment names a header."""
    return ("" if language == "c" else "cpp-") + header.replace("_", "__").replace(".", "_8")


def declarations(language: str, header: Path) -> str:
    def directive(kind: str, name: str, options: str = "") -> str:
        return f"```{{doxygen{kind}}} {name}\n:project: {language}\n{options}```\n"

    if language == "c":
        return directive("file", header.name)
    # Breathe would declare the namespace again for each whole file, so its members go one by one.
    text = directive("file", header.name, ":sections: detaileddescription\n")
    members = re.findall(
        r"^(class|struct|using) (?:GR_GPUFFT_API )?(\w+)", header.read_text(), re.M
    )
    for kind, name in members:
        if kind == "using":
            text += directive("typedef", f"gr::gpufft::{name}")
        else:
            text += directive(kind, f"gr::gpufft::{name}", ":members:\n:undoc-members:\n")
    return text


def extend(app: Sphinx, page: str, source: list[str]) -> None:
    if page == app.config.root_doc:
        source[0] += contents(source[0])
    for language, (overview, folder) in APIS.items():
        links = re.findall(rf"\]\(([./]*include/{folder}/(\w+\.h))\)", source[0])
        headers = {link: Path(app.srcdir, "include", folder, name) for link, name in links}
        if language == "cpp" and page == overview:
            described = re.findall(r"\]\(([./]*descriptions/(?:twins/)?(\w+)\.yml)\)", source[0])
            headers |= {link: GENERATED / f"{name}.h" for link, name in described}
        for link, path in headers.items():
            header = path.name
            source[0] = source[0].replace(f"]({link})", f"]({label(language, header)})")
            if page == overview:
                source[0] += f"\n({label(language, header)})=\n## {folder}/{header}\n\n"
                source[0] += declarations(language, path)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", run_doxygen)
    app.connect("source-read", extend)
