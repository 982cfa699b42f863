"""Where a run reads and writes."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from patmine_dist.engine.locations import is_url
from patmine_dist.engine.staging import part_name
from patmine_dist.errors import InputError
from patmine_dist.formats.listing import is_within, would_list
from patmine_dist.retail.config import Config
from patmine_dist.retail.publishing.storage import arrow_url


def anchored(config: Config, folder: Path) -> Config:
    """Make every local path absolute, starting relative ones at `folder`."""
    sections = {}
    for name, section in config:
        path = getattr(section, "path", None)
        if path == "":
            raise InputError(f"{name}.path is empty text. Give a path or a URL.")
        if path and not is_url(path):
            absolute = os.path.realpath(folder / os.path.expanduser(path))
            sections[name] = section.model_copy(update={"path": absolute})
    return config.model_copy(update=sections)


def table_folders(files: Iterable[str]) -> set[str]:
    """Find the folders of a catalog table from its files, climbing out of the partitions."""
    return {re.sub(r"(/[^/]*=[^/]*)*/[^/]*$", "", file) for file in files}


def refuse_overlap(output: str, inputs: Iterable[str]) -> None:
    """A run must not become its own input, nor be written among data that is not its own."""
    folder = arrow_url(output)
    written = f"{folder}/runs/run/rules/{part_name(0)}"
    for location in inputs:
        if is_within(arrow_url(location), folder) or would_list(arrow_url(location), written):
            raise InputError(f"The output {output} overlaps the input {location}. Choose another folder.")
