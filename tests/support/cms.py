"""Builds a small task in the Italian format of CMS."""

from tests.support import ADDER, write

SETTINGS = (
    'name: add\ntitle: Add\ntime_limit: 1\nmemory_limit: 64\ninfile: ""\noutfile: ""\n'
)
ONLY_SMALL = "a, b = map(int, input().split())\nprint(a + b if a < 10 else 0)\n"
GEN = """
# A B
#ST: 0
#COPY: testo/example.txt

# ST: 40
#STNAME: small
2 3  # a comment
4 5

#ST: 60
#STNAME: large
6 7
100 200
"""
VALIDATOR = """
import sys
from limiti import MOST
assert max(map(int, open(sys.argv[1]).read().split())) <= MOST[int(sys.argv[2])]
"""
MADE = {
    "gen/GEN": GEN,
    "gen/generatore.py": "import sys\nprint(*sys.argv[1:])\n",
    "gen/valida.py": VALIDATOR,
    "gen/limiti.py": "MOST = {1: 9, 2: 9, 3: 999}\n",
    "testo/example.txt": "1 2\n",
    "sol/soluzione.py": ADDER,
}


def task(files, settings=""):
    return write("add", {"task.yaml": SETTINGS + settings} | files)
