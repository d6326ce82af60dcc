#!/bin/sh
set -e
cd "$(dirname "$0")"
unpack='
import compileall, pathlib, sys, zipfile
if sys.version_info < (3, 11):
    sys.exit(1)
zipfile.ZipFile("harness.zip").extractall("built")
compileall.compile_dir("built/harness", quiet=1)
pathlib.Path("built/python").write_text(sys.executable)
'
# To some judges, python3 is an older PyPy.
for python in python3 /usr/bin/python3 python3.14 python3.13 python3.12 python3.11 none; do
    if [ $python = none ]; then
        echo "this program needs Python 3.11 or later" >&2
        exit 1
    fi
    if command -v $python >/dev/null && $python -S -c "$unpack"; then
        break
    fi
done
here=$(pwd)
