"""MkDocs hooks that let the same Markdown serve a git host and the site.

The README becomes the home page. Each source file that a page links to, inside docs/ or not, gets
a page that shows it. A link to a file that does not exist is left for MkDocs to report.
"""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parent.parent
DOCS, README = ROOT / "docs", ROOT / "README.md"
# Code comes first, so that what looks like a link inside it is passed over.
CODE_OR_LINK = re.compile(r"```.*?```|`[^`\n]*`|(?<=\]\()(?P<path>[^):#\s]+)(?=[#)])", re.DOTALL)


def is_source(path: Path) -> bool:
    return path.is_file() and path.suffix not in (".md", ".svg")


def place_of(path: Path) -> Path:
    """Where the site has a file of the repository, as if that place were in docs/."""
    if path == README:
        return DOCS / "index.md"
    return DOCS / "source" / f"{path.relative_to(ROOT)}.md" if is_source(path) else path


def on_config(config: MkDocsConfig) -> None:
    """Gives headings the anchors that git hosts do, which keep every hyphen."""
    config.mdx_configs.setdefault("toc", {})["slugify"] = lambda title, _: re.sub(
        r"[^\w -]", "", title.lower()
    ).replace(" ", "-")


def on_files(files: Files, config: MkDocsConfig) -> None:
    files.append(File.generated(config, "index.md", abs_src_path=str(README)))
    linked = {
        (page.parent / found["path"]).resolve()
        for page in [README, *DOCS.rglob("*.md")]
        for found in CODE_OR_LINK.finditer(page.read_text())
        if found["path"]
    }
    for path in sorted(filter(is_source, linked)):
        content = f"# {path.relative_to(ROOT)}\n\n````text\n{path.read_text()}````\n"
        place = str(place_of(path).relative_to(DOCS))
        files.append(
            File.generated(config, place, content=content, inclusion=InclusionLevel.NOT_IN_NAV)
        )


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    if not page.file.abs_src_path:
        return markdown
    origin = Path(page.file.abs_src_path).resolve()
    folder = place_of(origin).parent
    return CODE_OR_LINK.sub(
        lambda found: (
            os.path.relpath(place_of((origin.parent / found[0]).resolve()), folder)
            if found["path"]
            else found[0]
        ),
        markdown,
    )
