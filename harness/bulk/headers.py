"""Gives a jury program that came as text the files that it would find if it lay beside the jobs."""

import os
import shutil

from harness.build import scan
from harness.build.gather import with_helpers
from harness.build.permit import Permit
from harness.text import decode


def copy_headers(source: str, text: bytes, home: str, mirror: str, permit: Permit) -> None:
    """Copies what a source names in `home`, and what that names in turn.

    `mirror` stands for the root folder, so that a name with .. in it leads to its copy too.
    """
    permit = permit._replace(home=os.path.realpath(home))
    for name in scan.named_files(source, decode(text)):
        path = os.path.normpath(os.path.join(home, name))
        if os.path.isabs(name) or not os.path.isfile(path) or not permit.admits(path, source):
            continue
        for header in with_helpers(path, permit):
            copy = mirror + header
            if not os.path.exists(copy):
                os.makedirs(os.path.dirname(copy), exist_ok=True)
                shutil.copyfile(header, copy)
